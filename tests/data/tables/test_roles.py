import re

import numpy as np
import pandas as pd
import pytest

from sae_fknn.errors import UserError

ROWS = np.arange(60)
CELLS = {
    "measure": ROWS * 7 % 41 + 0.5,
    "halves": ROWS % 3 + 0.5,
    "flag": ROWS % 2,
    "steps": ROWS % 3 * 10,
    "word": np.array(["F", "M", "X"])[ROWS % 3],
    "serial": [f"{n * 37 % 60:05}" for n in ROWS + 1],
    "person": [f"Person {chr(65 + n % 26)}{chr(97 + n // 26)}" for n in ROWS],
    "counter": ROWS,
    "scattered": ROWS * 7919 % 1009,
}


def table(header=True, **columns):
    return pd.DataFrame({name: CELLS[kind] for name, kind in columns.items()}).to_csv(
        index=False, header=header
    )


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"survived": "flag", "category": "word", "target": "steps"}, "target"),
        ({"label": "word", "x": "measure", "pixel": "steps"}, "label"),
        ({"a": "measure", "diagnosis": "word", "sex": "word", "b": "measure"}, "diagnosis"),
        ({"id": "serial", "a": "measure", "tree": "word", "b": "measure"}, "tree"),
        ({"name": "person", "a": "measure", "won": "flag"}, "won"),
        ({"job": "word", "a": "measure", "y": "flag"}, "y"),
    ],
)
def test_a_label_without_a_rival_is_taken(read, columns, label):
    assert read(table(**columns)).schema.label_column == label


@pytest.mark.parametrize(
    ("columns", "candidates"),
    [
        ({"survived": "flag", "sex": "word", "a": "measure"}, ["survived", "sex"]),
        ({"a": "measure", "category": "steps", "churned": "flag"}, ["category", "churned"]),
        ({"id": "serial", "won": "flag", "class": "steps", "a": "measure"}, ["won", "class"]),
        ({"class": "steps", "a": "measure", "survived": "flag"}, ["class", "survived"]),
        ({"survived": "flag", "a": "measure", "port": "word"}, ["survived", "port"]),
        ({"a": "measure", "sex": "word", "grade": "halves"}, ["sex", "grade"]),
        ({"a": "measure", "class": "steps", "grade": "halves"}, ["class", "grade"]),
        ({"a": "measure", "won": "flag", "sex": "word", "b": "measure"}, ["won", "sex"]),
        (dict.fromkeys("abcdefg", "word"), list("abcdefg")),
    ],
)
def test_a_refusal_lists_every_candidate(read, columns, candidates):
    with pytest.raises(UserError, match="`label`") as caught:
        read(table(**columns))
    assert re.findall(r"\('(\w+)'\)", str(caught.value)) == candidates


def test_ids_and_names_are_left_out_with_a_note_unless_kept(read, caplog):
    content = table(n="counter", user_id="serial", name="person", a="measure", label="word")
    samples = read(content)
    assert samples.schema.columns == ["a"]
    assert all(name in caplog.text for name in ("'n'", "'user_id'", "'name'"))
    assert samples.ids == {"user_id": CELLS["serial"]}
    assert read(content, keep=["n", "name"]).schema.columns == ["n", "name", "a"]


def test_an_id_that_many_rows_share_is_a_category(read):
    content = table(store_id="steps", a="measure", label="flag")
    assert read(content).schema.kinds == ["word", "number"]
    assert read(content, keep="store_id").values[:, 0].tolist() == CELLS["steps"].tolist()


def test_numbers_that_may_be_ids_are_asked_about(read):
    with pytest.raises(UserError, match=r"column 1 .*looks like an id.*`ignore`.*`keep`"):
        read(table(code="scattered", a="measure", label="word"))


@pytest.mark.parametrize(("name", "kind"), [("PassengerId", "serial"), ("who", "person")])
def test_ids_come_back_as_written_for_a_model(read, name, kind):
    schema = read(table(a="measure", label="word")).schema
    samples = read(table(extra="flag", a="measure", **{name: kind}), schema, labelled=False)
    assert samples.ids == {name: CELLS[kind]}


def test_without_names_a_model_remembers_where_free_text_lay(read):
    train = read(table(header=False, a="measure", b="person", c="steps", d="word"))
    for label in ({}, {"d": "word"}):
        content = table(header=False, a="measure", b="person", c="steps", **label)
        np.testing.assert_array_equal(read(content, train.schema, labelled=False).values, train.values)
    assert train.values.shape == (60, 2)


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["oak", "", "?", "NaN", "NA"], ["oak", None, None, None, "NA"]),
        (["1", "NA", "1.0", "2"], [1, None, 1, 2]),
    ],
)
def test_missing_labels_are_none(read, written, labels):
    assert read("x,label\n" + "".join(f"0.5,{label}\n" for label in written)).labels.tolist() == labels


def test_without_names_a_gap_at_the_end_shifts_no_column(read):
    schema = read(table(header=False, won="flag", a="measure", b="measure")).schema
    with pytest.raises(UserError, match="gap or a separator"):
        read("1,2,\n", schema, labelled=False)
    np.testing.assert_array_equal(read("1,2,\n", schema, labelled=False, label=1).values, [[2, np.nan]])
    assert read("1,2,\n" * 20, schema, labelled=False).values[0].tolist() == [1, 2]


@pytest.mark.parametrize("options", [{"words": "a"}, {"keep": "name"}, {"image_shape": "1x1"}])
def test_what_training_settled_cannot_be_set_for_a_model(read, options):
    content = table(name="person", a="measure", label="word")
    with pytest.raises(UserError, match=f"`{next(iter(options))}`"):
        read(content, read(content).schema, **options)


def test_a_position_that_is_given_beats_the_name_that_the_label_had(read):
    schema = read(table(a="measure", label="word")).schema
    later = read(table(a="measure", label="word", truth="flag"), schema, label="last")
    assert later.labels.tolist() == CELLS["flag"].tolist()
