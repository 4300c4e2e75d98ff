import unicodedata

import numpy as np
import pandas as pd
import pytest

from sae_fknn.data.labels import classes_of, is_missing, label_positions, labels_from_text, unified

DECOMPOSED = unicodedata.normalize("NFD", "frêne")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1.0", "1", "+1", "2"], ["1", "1", "1", "2"]),
        ([DECOMPOSED, "frêne", "frêne\xa0", "ｏａｋ", "oak."], ["frêne"] * 3 + ["ｏａｋ"] * 2),
        (["Yes", "Y", "false", "N"], ["Y", "Y", "N", "N"]),
        (["007", "7", "a", "A"], ["007", "7", "a", "A"]),
        (["Y", "N", "T", "F"], ["Y", "N", "T", "F"]),
        (["1", "NA", "?"], ["1", None, None]),
        (["EU", "NA", "None", "nan", " "], ["EU", "NA", "None", None, None]),
    ],
)
@pytest.mark.parametrize("dtype", [object, str])
def test_spellings_of_one_label_are_merged(written, expected, dtype):
    assert unified(np.array(written, dtype)).tolist() == expected


@pytest.mark.parametrize(
    "labels",
    [np.array([1.0, np.nan]), np.array(["a", None]), np.array([1, pd.NA]), np.array(["a", np.nan], object)],
)
def test_a_missing_label_is_no_class(labels):
    assert is_missing(labels).tolist() == [False, True]
    assert classes_of(unified(labels)) == [labels[0]]
    assert label_positions(unified(labels), [labels[0], "None"]).tolist() == [0, -1]


def test_numbers_stay_numbers_beside_a_missing_label():
    assert repr(labels_from_text(["2", "", "10", "2.0"]).tolist()) == "[2, None, 10, 2]"


@pytest.mark.parametrize(
    ("labels", "classes", "positions"),
    [
        (["7.0", "8"], [5, 7], [1, -1]),
        (["OAK", "elm."], ["elm", "oak"], [1, 0]),
        (["Y", "FALSE"], ["no", "yes"], [1, 0]),
        (["yes"], [0, 1], [1]),
        (["y"], ["a", "t"], [-1]),
    ],
)
def test_a_label_finds_the_class_of_its_meaning(labels, classes, positions):
    assert label_positions(np.array(labels), classes).tolist() == positions


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        (["0", "1", "None", "#DIV/0!", "--"], ["0", "1"]),
        (["TRUE", "FALSE", "NA"], ["FALSE", "TRUE"]),
        (["a", "b", "\\N"], ["a", "b"]),
        (["1", "none"], ["1", "none"]),
        (["mild", "severe", "none"], ["mild", "none", "severe"]),
    ],
)
def test_what_marks_a_gap_among_numbers_is_no_class_among_them(written, classes):
    assert classes_of(unified(np.array(written))) == classes
