import unicodedata
from datetime import UTC, datetime

import numpy as np
import pytest

from sae_fknn.data.dataset import Schema
from sae_fknn.errors import UserError

NAN = np.nan


def table(cells):
    return "x,label\n" + "".join(f'"{cell}",{"ab"[row % 2]}\n' for row, cell in enumerate(cells))


@pytest.fixture
def column(read):
    """The values of one column, read for training or for a model trained on the cells `trained`."""

    def column(cells, trained=None, **options):
        schema = trained and read(table(trained)).schema
        return read(table(cells), schema, **options).values[:, 0]

    return column


def days(*fields):
    return datetime(*fields, tzinfo=UTC).timestamp() / 86400


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "", "NA", "?", "unknown", "#DIV/0!", "-"], [1.5, *[NAN] * 6]),
        (["$1,200.50", "$3", "-$4.25", "($7.00)", "0"], [1200.5, 3, -4.25, -7, 0]),
        (["$1,200", "$950"], [1200, 950]),
        (["1.200,50 €", "3,5 €"], [1200.5, 3.5]),
        (["12.3%", "5 %", "0"], [0.123, 0.05, 0]),
        (["5.5 kg", "7kg"], [5.5, 7]),
        (["12,34,567.5", "1,000,000"], [1234567.5, 1e6]),
        (["1 year", "2 years"], [1, 2]),
        (["1 200", "1'300", "−4", "５"], [1200, 1300, -4, 5]),
        (["Yes", "y", "TRUE", "t", "1", "no ", "N", "False", "f", "0", ""], [1] * 5 + [0] * 5 + [NAN]),
    ],
)
def test_numbers_in_their_usual_spellings(column, cells, expected):
    np.testing.assert_array_equal(column(cells), expected)


def test_many_different_amounts_are_not_taken_for_ids(column):
    assert column([f"${n}.25" for n in range(100)]).tolist() == [n + 0.25 for n in range(100)]


MEASURED = [f"{n}.5" for n in range(40)]


@pytest.mark.parametrize(
    "cells",
    [
        [*MEASURED, "<0.1"],
        [*MEASURED, *["not taken"] * 60],
        [*MEASURED, "12%"],
        [*"12345" * 20, "oops"],
        [*(f"{n} kg" for n in range(40)), "500 g"],
        [*(f"${n}" for n in range(40)), "€5"],
        [*(f"{n}%" for n in range(40)), "12"],
    ],
)
def test_a_stray_among_numbers_is_refused_unless_an_option_settles_it(read, column, cells):
    with pytest.raises(UserError, match=rf"row {cells.index(cells[-1]) + 2}, column 1.*`missing`.*`words`"):
        column(cells)
    assert np.isnan(column(cells, missing=cells[-1])[-1])
    assert read(table(cells), words="x", keep="x").schema.kinds == ["word"]


def test_a_number_can_mark_a_gap(column):
    np.testing.assert_array_equal(column(["1.5", "-999", "-999.0"], missing="-999"), [1.5, NAN, NAN])


def test_many_bounds_among_measurements_do_not_make_them_ids(column):
    with pytest.raises(UserError, match="'<0' is not a finite number"):
        column([*MEASURED, *(f"<{n}" for n in range(20))])


@pytest.mark.parametrize("steps", [["2", "4", "more"], ["4.1", "4.0.3", "2.3"]])
def test_steps_with_a_word_among_them_are_categories_with_a_note(read, caplog, steps):
    assert read(table(steps * 10)).schema.kinds == ["word"]
    assert "read as categories" in caplog.text


@pytest.mark.parametrize(
    ("trained", "cells"), [(["5 kg", "6 kg"], ["7 lb"]), (["5.5", "6"], ["7k"]), (["5%", "6%"], ["7"])]
)
def test_a_later_file_cannot_change_the_unit(column, trained, cells):
    with pytest.raises(UserError, match="row 2, column 1"):
        column(cells, trained)


def test_a_later_file_may_drop_the_unit(column):
    assert column(["7"], ["$5", "$6"]).tolist() == [7]
    assert column(["0.25"], ["5%", "6%"]).tolist() == [0.25]


def test_a_word_is_one_value_in_any_spelling_and_any_file(column):
    trained = ["São Paulo", "Oslo", "1", "Oslo", "x", "x"]
    values = column(trained)
    assert len(set(values)) == 4
    spelt = [unicodedata.normalize("NFD", " SÃO  paulo"), "oslo\xa0", "1.0"]
    assert column(spelt, trained).tolist() == values[:3].tolist()
    assert column(["1"], trained)[0] == values[2]
    assert column(["Lima"], trained)[0] not in values


def test_the_value_of_a_word_never_changes(column):
    """Stored models depend on it. The number is from `printf oak | b2sum -l 48`."""
    assert column(["Oak", "elm"])[0] == 0x7C4670A48337


@pytest.mark.parametrize(
    "trained", [["yes", "no"], ["Y", "N", "maybe"], ["True", "False", "none"], ["1", "0"]]
)
@pytest.mark.parametrize("cells", [["YES", "No"], ["y", "n"], ["TRUE", "FALSE"], ["T", "F"]])
def test_yes_and_no_agree_between_files(column, trained, cells):
    assert column(cells, trained).tolist() == column(trained)[:2].tolist()


def test_an_unseen_word_among_answers_is_a_gap(column):
    np.testing.assert_array_equal(column(["no", "perhaps"], ["yes", "no"]), [0, NAN])


@pytest.mark.parametrize("letters", ["NF", "ACGTN", "AYNTF"])
def test_letters_that_are_not_answers_stay_apart(column, letters):
    assert len(set(column(letters))) == len(letters)


def test_a_schema_without_kinds_means_numbers(read):
    schema = Schema(1, ["x"], "label")
    assert read(table(["true", "FALSE"]), schema).values.tolist() == [[1], [0]]
    with pytest.raises(UserError, match="'oak' is not a finite number"):
        read(table(["oak"]), schema)


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-25", "2024/3/25", "25.03.2024", "25/03/24", "3/25/2024", "25-03-2024", "25 March 2024"),
        *("25-Mar-24", "Mar 25, 2024", "Monday, March 25th, 2024", "2024-03-25T00:00:00Z", "25MAR2024"),
        *("2024-03-25 02:00+02:00", "3/25/2024 12:00 AM"),
    ],
)
def test_dates_count_days(column, cell):
    np.testing.assert_array_equal(column([cell, "NA"]), [days(2024, 3, 25), NAN])


def test_times_are_parts_of_a_day(column):
    found = column(["2024-03-25 18:30:15.5", "25 Mar 2024 6:30 pm", "2024-03", "06:00"])
    expected = [days(2024, 3, 25, 18, 30, 15, 500_000), days(2024, 3, 25, 18, 30), days(2024, 3, 1), 0.25]
    np.testing.assert_allclose(found, expected, rtol=1e-14)


@pytest.mark.parametrize("cell", ["01/02/2024", "24-02-01"])
def test_a_doubtful_order_of_day_and_month_is_asked_for(column, cell):
    with pytest.raises(UserError, match=r"row 2, column 1.*`date_order`"):
        column([cell])
    assert column([cell], date_order="dmy" if "/" in cell else "ymd")[0] == days(2024, 2, 1)


def test_a_later_file_is_never_read_in_another_order(column):
    assert column(["01/02/2024"], ["25/03/2024"])[0] == days(2024, 2, 1)
    assert column(["01/02/2024"], ["03/25/2024"])[0] == days(2024, 1, 2)
    for cells, trained in [(["03/25/2024"], ["25/03/2024"]), (["01/02/2024"], ["2024-03-25"])]:
        with pytest.raises(UserError, match="`date_order`"):
            column(cells, trained)


@pytest.mark.parametrize("cell", ["2024-02-30", "45376", "soon"])
def test_what_is_no_date_is_refused_among_dates(column, cell):
    with pytest.raises(UserError, match="is not a date"):
        column([cell], ["2024-03-25"])


@pytest.mark.parametrize("words", ["ynt", "nfy", "yntf", ["1" * 5000, "a", "b"]])
def test_words_that_only_look_like_answers_or_numbers_stay_apart(read, words):
    samples = read("v,label\n" + "".join(f"{word},{label}\n" for word in words for label in "ab"))
    assert len(set(samples.values[:, 0])) == len(words)


def test_long_numbers_that_name_categories_lose_no_digits_beside_a_gap(read):
    table = f"v,label\n{2**53},a\n{2**53 + 1},b\n"
    trained = read(table, words=["v"])
    assert read(f"{table},a\n", trained.schema).values[:2].tolist() == trained.values.tolist()
