import pytest

from study.reporting.verdicts import CLAIMS, claims_table, outcomes, verdict, voting_table
from tests.reporting.studies import with_errors

(A, B), (C,) = CLAIMS["mnist"], CLAIMS["cifar10"]
WORSE, TIED, BETTER = 60, 32, 5  # against a method that makes 30 errors


def rows_for(claim, errors):
    return {"sae_fknn": with_errors(30)} | dict(
        zip(claim.comparators, map(with_errors, errors), strict=False)
    )


@pytest.mark.parametrize(
    ("claim", "errors", "expected"),
    [
        (A, [WORSE, WORSE, WORSE, TIED, BETTER], "Holds"),
        (A, [WORSE, WORSE, TIED, BETTER], "Holds for only 2 of 4"),
        (A, [TIED, BETTER], "Does not hold"),
        (B, [BETTER], "Holds"),
        (B, [TIED], "Undecided"),
        (B, [WORSE], "Does not hold"),
        (B, [], "Not tested"),
        (C, [BETTER] * 5, "Holds"),
        (C, [BETTER] * 4 + [WORSE], "Holds for only 4 of 5"),
    ],
)
def test_a_verdict_falls_either_way(claim, errors, expected):
    assert verdict(claim, outcomes(claim, rows_for(claim, errors))) == expected


def test_the_comparators_are_counted_and_named():
    table = claims_table((A,), rows_for(A, [WORSE, WORSE, BETTER]))
    assert table.endswith("| 2: `raw_knn`, `raw_fknn` | 0 | 1: `perceptron` |")


@pytest.mark.parametrize(
    ("crisp", "answer"), [(WORSE, "Yes"), (TIED, "No clear"), (BETTER, "No, it is worse")]
)
def test_fuzzy_against_crisp(crisp, answer):
    table = voting_table(
        {"sae_fknn": with_errors(30), "sae_knn": with_errors(crisp), "raw_knn": with_errors(1)}
    )
    assert table.splitlines()[-1].startswith(f"| `sae_fknn` | `sae_knn` | 30 | {crisp} | **{answer}")
