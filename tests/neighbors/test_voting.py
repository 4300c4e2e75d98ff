from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sae_fknn.errors import UserError
from sae_fknn.neighbors.search import nearest, nearest_others
from sae_fknn.neighbors.table import Neighbors
from sae_fknn.neighbors.voting import crisp_vote, fuzzy_memberships, fuzzy_vote, keller_labels


def one_query(distances):
    return Neighbors(np.array([sorted(distances)], np.float64), np.arange(len(distances))[None])


def column(*values):
    return np.array(values, np.float64)[:, None]


@given(st.lists(st.tuples(st.floats(0.1, 10), st.integers(0, 3)), min_size=1, max_size=9), st.floats(1.1, 9))
def test_memberships_follow_the_formula(neighbors, p):
    distances, labels = zip(*sorted(neighbors), strict=True)
    expected = np.zeros(4)
    for distance, label in zip(distances, labels, strict=True):
        expected[label] += 1 / sum((distance / other) ** (2 / (p - 1)) for other in distances)
    np.testing.assert_allclose(fuzzy_memberships(one_query(distances), np.array(labels), 4, p)[0], expected)


@given(st.lists(st.floats(0, 1e300), min_size=1, max_size=9), st.sampled_from([1 + 1e-15, 1.001, 2, 1e300]))
def test_memberships_are_finite_and_sum_to_one(distances, p):
    memberships = fuzzy_memberships(one_query(distances), np.arange(9) % 3, 3, p)
    assert memberships.min() >= 0
    assert memberships.sum() == pytest.approx(1)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=9))
def test_the_crisp_vote_is_a_majority_with_ties_to_the_nearer(labels):
    # Counter lists equal counts in the order it first met them.
    assert crisp_vote(one_query(range(len(labels))), np.array(labels)) == Counter(labels).most_common(1)[0][0]


def test_exact_duplicates_share_all_the_weight():
    found = nearest(column(0, 0, 5), column(0), 3)
    assert fuzzy_memberships(found, np.array([0, 1, 1]), 2, 2.0).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize("labels", [[0, 1], [1, 0]])
def test_a_tie_does_not_depend_on_the_names_of_classes(labels):
    assert crisp_vote(nearest(column(0, 3), column(1), 2), np.array(labels)) == labels[0]
    assert fuzzy_vote(nearest(column(0, 2), column(1), 2), np.array(labels), 2.0) == labels[0]


@pytest.mark.parametrize("p", [1, 0.5, -2, np.nan, np.inf, "2"])
def test_p_must_be_above_one(p):
    with pytest.raises(UserError, match="above 1"):
        fuzzy_vote(one_query([1]), np.array([0]), p)


def test_keller_labels():
    points, labels = column(0, 1, 2, 10), np.array([0, 0, 1, 1])
    soft = keller_labels(nearest_others(points, 2), labels, 2)
    np.testing.assert_allclose(soft, [[0.755, 0.245], [0.755, 0.245], [0.49, 0.51], [0.245, 0.755]])
    memberships = fuzzy_memberships(nearest(points, column(1.5), 2), labels, 2, 2.0, soft)
    np.testing.assert_allclose(memberships[0], (soft[1] + soft[2]) / 2)


def test_soft_labels_can_elect_a_class_that_no_neighbour_bears():
    soft = np.array([[0.51, 0, 0.49], [0, 0.51, 0.49]])
    assert fuzzy_vote(one_query([1, 1]), np.array([0, 1]), 2.0, soft) == 2


def test_soft_labels_leave_a_class_without_references_at_zero():
    found = Neighbors(np.array([[1.0, 1.0]]), np.array([[0, 1]]))
    memberships = fuzzy_memberships(found, np.array([0, 1]), 3, 2.0, np.array([[1, 0], [0.25, 0.75]]))
    assert memberships.tolist() == [[0.625, 0.375, 0]]
