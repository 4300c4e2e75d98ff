import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sae_fknn.data.readers.tables import delimited
from sae_fknn.errors import UserError

HEADER = "length,width,kind\n"
BODY = "5.5,3.25,oak\n4.5,-1,oak\n6,2.5,elm\n1200.5,0.5,elm\n"
CLEAN = HEADER + BODY
VALUES = [[5.5, 3.25], [4.5, -1], [6, 2.5], [1200.5, 0.5]]
LABELS = ["oak", "oak", "elm", "elm"]


def with_first_column(text, cells):
    return "".join(f"{cell},{line}\n" for cell, line in zip(cells, text.splitlines(), strict=True))


SAME_AS_CLEAN = {
    "clean": (CLEAN, {}),
    "no header": (BODY, {}),
    "tabs": (CLEAN.replace(",", "\t"), {}),
    "bars": (CLEAN.replace(",", "|"), {}),
    "aligned with spaces": (CLEAN.replace(",", "   "), {}),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ","), {}),
    "decimal commas, no header": (BODY.replace(",", ";").replace(".", ","), {}),
    "byte-order mark": ("\ufeff" + BODY, {}),
    "CRLF": (CLEAN.replace("\n", "\r\n"), {}),
    "CR": (CLEAN.replace("\n", "\r"), {}),
    "blank rows": ("\n,,\n" + CLEAN.replace("\n", "\n\n,,\n \n"), {}),
    "title": ("Trees, 2024\n\n" + CLEAN, {}),
    "padded title": ("Trees,,\n,,\n" + CLEAN, {}),
    "separator hint": ("sep=;\n" + CLEAN.replace(",", ";"), {}),
    "title, no header": ("Trees\n" + BODY, {"skip_rows": 1}),
    "stray spaces": (CLEAN.replace(",", " , ").replace("\n", " \n"), {}),
    "trailing separators": (CLEAN.replace("\n", ",\n"), {}),
    "trailing separators below the header": (HEADER + BODY.replace("\n", ",\n"), {}),
    "trailing separator in the header alone": (
        CLEAN.replace("kind\n", "kind,\n").replace(",0.5,e", ",$0.5,e"),
        {},
    ),
    "id": (with_first_column(CLEAN, ["ID", 9, 4, 7, 1]), {}),
    "text id": (with_first_column(CLEAN, ["tree_id", *"abcd"]), {}),
    "empty columns": (CLEAN.replace(",", ",,").replace("length,,", "length,notes,"), {}),
    "repeated flags": (
        with_first_column(with_first_column(CLEAN, "aabab"), "bbaab"),
        {"ignore": ["1", "a,b"]},
    ),
    "pandas index": (with_first_column(CLEAN, ["", 0, 1, 2, 3]), {}),
    "R row names": (HEADER + with_first_column(BODY, [1, 2, 3, 4]), {}),
    "ignored": (with_first_column(CLEAN, ["note", *"aabb"]), {"ignore": "Note"}),
    "utf-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    "thousands": (CLEAN.replace("1200.5", '"1,200.5"'), {"thousands": ","}),
    "thousands that the column proves": (CLEAN.replace("1200.5", '"1,200.5"'), {}),
    "filled": (CLEAN.replace("-1", "NA"), {"fill_empty": -1}),
    "letter case": (CLEAN.replace("oak", "Oak", 1), {"label_case": "lower"}),
    "numbered header": ("0,1,2\n" + BODY, {"header": True, "label": "last"}),
}


@pytest.mark.parametrize(("content", "options"), SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, content, options):
    samples = read(content, **options)
    assert samples.values.tolist() == VALUES
    assert samples.labels.tolist() == LABELS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        (CLEAN.replace("-1", "inf"), "row 3, column 2.*not a finite number"),
        (CLEAN.replace("-1", "wide"), "row 3, column 2.*`ignore`"),
        (CLEAN + "1,2,3,oak\n", "row 6 has 4 cells"),
        (CLEAN + BODY * 100 + "1,2,3,oak\n", "row 406 has 4 cells"),
        (CLEAN + "1,oak\n", "row 6 has 2 cells"),
        (CLEAN + "1216.5,5.25,Total\n", "row 6.*summary row"),
        (CLEAN + "Total,5.25,\n", "row 6.*summary row"),
        (CLEAN + CLEAN, "row 6.*repeats the names"),
        (CLEAN + '1,2,"oak\n', "well-formed"),
        ("a;b;label\n1,234;2;x\n5;6;y\n", "row 2, column 1.*`decimal`"),
        ("a;b;label\n1.234;2;x\n5;6;y\n", "row 2, column 1.*`decimal`"),
        ("a;b;label\n1,5;2,5;x\n1.234;6;y\n", "row 3, column 1.*`decimal`"),
        ('a,b,label\n"1,5",3.300,x\n', "row 2, column 2.*`decimal`"),
        (CLEAN.replace("oak", "Oak", 1), "row 3.*`label_case`"),
        (CLEAN.replace("width", "length"), "more than one column"),
        (CLEAN.encode("utf-16"), "`encoding`"),
        (CLEAN.encode("utf-16-le"), "`encoding`"),
        (CLEAN.replace("oak", "chêne").encode("cp1252"), "`encoding`"),
        ("0,1,2\n" + BODY, "row 1.*`header`"),
        ("400,410,420,tree\n" + "1,2,3,a\n4,5,6,b\n" * 9, "row 1.*`header`"),
        ("Trees\n" + BODY, "row 1.*`skip_rows`"),
        ("a,b,c\n" + "0,0.5,1\n1,0.25,0\n" * 5, "could be column 1.*or column 3.*`label`"),
        ("colour,size,sold\n" + "red,0.5,1\nblue,1.5,0\n" * 3, "could be column 1.*or column 3"),
        ("a,b\n0.5,1.5\n2.5,3.5\n", "no column looks like a label"),
    ],
)
def test_an_ambiguous_or_broken_table_gets_one_line_that_says_where(read, content, message):
    with pytest.raises(UserError, match=message) as caught:
        read(content)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("label", ["b", " B", 2, "2", -2])
def test_the_label_is_chosen_by_name_or_position(read, label):
    samples = read("a,b,c\n1,007,2\n3,08,4\n", label=label)
    assert samples.labels.tolist() == ["007", "08"]
    assert (samples.schema.columns, samples.schema.label_column) == (["a", "c"], "b")


@pytest.mark.parametrize("label", ["missing", 0, 4])
def test_an_unknown_label_column_lists_the_choices(read, label):
    with pytest.raises(UserError, match=r"from 1 to 3.*'length'"):
        read(CLEAN, label=label)


@pytest.mark.parametrize("row", ["{label},{value},0\n", "0,{value},{label}\n"])
def test_numeric_labels_are_found_at_either_end(read, row):
    samples = read("".join(row.format(label=n % 2, value=n / 4) for n in range(9)))
    assert samples.labels.tolist() == [n % 2 for n in range(9)]


@pytest.mark.parametrize(
    "labels",
    [["007", "7"], ["NA", "None"], ["1.50", "2"], ["True", "False"], ["1", "inf"], [7, -1], [0.5, 2.0]],
)
def test_labels_come_back_as_written(read, labels):
    found = read("x,class\n" + "".join(f"0.5,{label}\n" for label in labels)).labels.tolist()
    assert repr(found) == repr(labels)


def test_values_lose_no_digits(read):
    assert read("x,label\n16777217,a\n0.1,b\n").values.tolist() == [[16777217], [0.1]]


def test_true_and_false_are_features(read):
    assert read("x,label\nTRUE,a\nfalse,b\n").values.tolist() == [[1], [0]]


def test_rows_can_be_pictures(read):
    samples = read("a,b,label\n0,16,x\n3,4,y\n", image_shape="1x2")
    assert (samples.values.dtype, samples.schema.image_shape) == (np.uint8, (1, 1, 2))
    with pytest.raises(UserError, match=r"2 features.*needs 64"):
        read(CLEAN, image_shape=[1, 8, 8])


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr("sae_fknn.data.readers.limits.MAX_ROWS", 3)
    monkeypatch.setattr(delimited, "MAX_ROWS", 3)
    for content in (CLEAN, CLEAN.replace("oak\n", "oak\n,,\n")):
        with pytest.raises(UserError, match="limit is 3"):
            read(content)


@pytest.mark.parametrize("training", [CLEAN, BODY])
@pytest.mark.parametrize(
    "content", ["1,2.5\n", "1,2.5,oak\n", "length,width\n1,2.5\n", "id,length,width,kind\n5,1,2.5,\n"]
)
def test_one_row_is_read_for_a_model_with_or_without_header_and_label(read, training, content):
    samples = read(content, read(training).schema, labelled=False)
    assert (samples.values.tolist(), samples.labels) == ([[1, 2.5]], None)


def test_columns_match_a_model_by_name(read):
    schema = read(CLEAN).schema
    samples = read("KIND;note; Width;length\nelm;old;2,5;1\n", schema)
    assert (samples.values.tolist(), samples.labels.tolist()) == ([[1, 2.5]], ["elm"])
    with pytest.raises(UserError, match=r"lacks.*'width'"):
        read("length,depth\n1,2\n", schema, labelled=False)
    with pytest.raises(UserError, match=r"no labels.*'kind'.*`label`"):
        read("length,width\n1,2\n", schema)
    with pytest.raises(UserError, match="`label`"):
        read("1,5.5,2.5\n", read(BODY).schema, labelled=False)  # an id in front, not a label behind
    with pytest.raises(UserError, match=r"4 columns.*2 features"):
        read("1,2,3,4\n", schema, labelled=False)


def test_a_row_of_empty_cells_keeps_its_place_for_a_model(read):
    schema = read(CLEAN).schema
    samples = read("length,width\n,\n1,2\n\n,\n3,4\nNA,?\n,\n\n", schema, labelled=False)
    gap = [np.nan, np.nan]
    np.testing.assert_array_equal(samples.values, [gap, [1, 2], gap, [3, 4], gap])


@pytest.mark.parametrize("empty", ["", '""', " "])
def test_a_blank_line_is_a_row_in_a_table_of_one_column(read, empty):
    schema = read("x,label\n0.5,a\n1.5,b\n").schema
    samples = read(f"x\n{empty}\n1\n{empty}\n2\n\n", schema, labelled=False)
    np.testing.assert_array_equal(samples.values[:, 0], [np.nan, 1, np.nan, 2])


def test_an_error_gives_the_line_in_the_file(read):
    content = "\n" + CLEAN.replace("oak", '"o\nak"', 1).replace("2.5", "wide").replace(
        "-1,oak\n", "-1,oak\n,,\n\n"
    )
    with pytest.raises(UserError, match=r"row 8, column 2 \('width'\)"):
        read(content)


@pytest.fixture
def large():
    """More rows than the parser takes at once."""
    return lambda first, last: "a;b;label\n" + f"{first};7;x\n" * 300_000 + f"{last};7;y\n"


@pytest.mark.parametrize(
    ("first", "last", "options", "expected"),
    [
        ("1,5", "?", {"decimal": ",", "thousands": "."}, [1.5, np.nan]),
        ("1,5", "unknown", {}, [1.5, np.nan]),
        ("2", "1,5", {}, [2, 1.5]),
        ("2", "1.5", {}, [2, 1.5]),
    ],
)
def test_a_large_column_is_read_as_a_small_one(read, large, first, last, options, expected):
    np.testing.assert_array_equal(read(large(first, last), **options).values[[0, -1], 0], expected)


@pytest.mark.parametrize(
    ("first", "last"), [("2", "1.234"), ("2", "1,234"), ("1,5", "1.234"), ("1.5", "2,5")]
)
def test_a_doubtful_mark_is_refused_however_late(read, large, first, last):
    with pytest.raises(UserError, match="row 300002, column 1"):
        read(large(first, last))


def test_gaps_in_many_columns_cost_no_pass_each(read, monkeypatch):
    passes, read_csv = [], delimited.pd.read_csv
    monkeypatch.setattr(delimited.pd, "read_csv", lambda *a, **k: passes.append(1) or read_csv(*a, **k))
    rows = ["".join(f"{cell}," for _ in range(30)) + "a" for cell in ["0.5"] * 5 + ["?", "missing"]]
    assert read("\n".join(rows), fill_empty=9, label="last").values[-2:].tolist() == [[9] * 30] * 2
    assert len(passes) <= 2


WORDS = "red,round,sweet\ngreen,long,sour\nred,long,sweet\ngreen,round,sour\n" * 4


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("header", ["", "colour,shape,taste\n"])
def test_a_table_of_words_loses_no_row_with_or_without_a_header(read, header, separator):
    samples = read((header + WORDS).replace(",", separator), label="last")
    assert samples.values.shape == (16, 2)
    assert len(read(f"{header}red,long,sour\n", samples.schema).values) == 1


@pytest.mark.parametrize("cells", ["2024-01-0{},{}.5", "{} kg,{} cm", "${}.50,{}%"])
def test_a_first_row_of_dates_or_amounts_is_data(read, cells):
    assert len(read("".join(f"{cells.format(n, n)},{'ab'[n % 2]}\n" for n in range(1, 7))).values) == 6


def test_a_line_may_be_longer_than_any_cell(read):
    assert read(("0.123456789012345678901234567890," * 4000 + "a b;c\n") * 2).values.shape == (2, 4000)


def test_another_separator_inside_every_row_does_not_mislead(read):
    assert read("tags,label\n" + "a|b,x\nc|d,y\n" * 20).schema.columns == ["tags"]
    assert read("x,label\n" + "0.5,oak\n" * 9 + "1.5,1|2\n" * 30).schema.columns == ["x"]


def test_dates_can_name_columns(read):
    assert read("2024-01,2024-02,tree\n" + BODY).schema.columns == ["2024-01", "2024-02"]


@given(
    rows=st.lists(
        st.tuples(
            st.lists(st.integers(-(10**5), 10**5).map(lambda n: n / 4), min_size=3, max_size=3),
            st.sampled_from(["oak", "NA", "a,b", 'the "big" one', "é;ü", "two\nlines"]),
        ),
        min_size=1,
        max_size=4,
    ),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    ending=st.sampled_from(["\n", "\r\n"]),
    position=st.integers(0, 3),
)
def test_any_table_that_csv_writes_reads_back(read, rows, separator, decimal, ending, position):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending)
    for values, label in [("abc", "label"), *rows]:
        cells = [str(value).replace(".", decimal) for value in values]
        writer.writerow([*cells[:position], label, *cells[position:]])
    samples = read(text.getvalue())
    assert list(zip(samples.values.tolist(), samples.labels.tolist(), strict=True)) == rows


@given(st.lists(st.sampled_from([*'12.,,,;\n\n\t "a-', "label", "id", "\n1,2,a", "1e999"]), max_size=25))
def test_any_text_gives_finite_rows_or_a_message(read, pieces):
    for schema, labelled in [(None, True), (read(CLEAN).schema, False), (read(BODY).schema, True)]:
        try:
            samples = read("".join(pieces), schema, labelled)
        except UserError as error:
            assert "\n" not in str(error)
        else:
            assert not np.isinf(samples.values).any()


def test_stray_quotes_swallow_no_rows(read):
    with pytest.raises(UserError, match=r"row 3 .* row 5"):
        read('note\tv\tlabel\nx\t1.5\ta\n"big\t2.5\tb\ny\t3.5\ta\n"tall\t4.5\tb\n')
    assert read('note,v,label\n"x" ,1.5,a\n"one,\n""two"",",2.5,b\n').values[:, -1].tolist() == [1.5, 2.5]


def test_the_training_files_title_costs_a_later_file_no_rows(read):
    table = "a,b,label\n1.5,2.5,x\n3.5,4.5,y\n5.5,6.5,x\n"
    schema = read(f"Trees\nby me\n{table}", skip_rows=2).schema
    with pytest.raises(UserError, match="row 1 names the columns"):
        read(table, schema, skip_rows=2)
