import gzip
import sys

import numpy as np
import pandas as pd
import pytest

from sae_fknn.data.readers.frame import samples_from_frame
from sae_fknn.data.readers.read import read_for_model, read_labelled
from sae_fknn.errors import UserError
from sae_fknn.spec.data import ReadOptions

FRAME = pd.DataFrame(
    {
        "size": [0.1, np.nan, 1234.567, -4.0],
        "count": pd.array([3, 16777217, None, 0], "Int64"),
        "city": ["New York", "Zürich", None, "New York"],
        "member": [True, False, True, False],
        "seen": pd.to_datetime(["2024-03-25 06:00", None, "1969-12-31 00:00", "2024-01-02 00:00"]),
        "kind": ["oak", "NA", "elm", "oak"],
    }
)
ARFF = """% Trees
@RELATION trees
@attribute size real
@attribute\tcount\tINTEGER
@attribute 'city' {'New York', Zürich}
@attribute member {yes,no}
@attribute seen date "yyyy-MM-dd HH:mm"
@attribute kind {oak,elm,NA}
@data
0.1,3,'New York',yes,"2024-03-25 06:00",oak
?,16777217,Zürich,no,?,NA
1234.567,?,?,yes,"1969-12-31 00:00",elm
-4,0,'New York',no,"2024-01-02 00:00",oak
"""
NAMES = [
    "t.csv",
    "t.csv.gz",
    "t.csv.bz2",
    "t.csv.xz",
    "t.csv.zip",
    "t.xlsx",
    "t.parquet",
    "t.arff",
    "t.arff.gz",
]


def save(path, frame=FRAME):
    if ".arff" in path.name:
        path.write_bytes(gzip.compress(ARFF.encode()) if path.suffix == ".gz" else ARFF.encode())
    else:
        write = {".xlsx": frame.to_excel, ".parquet": frame.to_parquet}.get(path.suffix, frame.to_csv)
        write(path, index=False)
    return path


def read(path, **options):
    return read_labelled(path, ReadOptions(**options))


@pytest.mark.parametrize("name", NAMES)
def test_every_container_gives_the_values_of_the_frame(tmp_path, name):
    expected = samples_from_frame(FRAME.drop(columns="kind"), None)
    np.testing.assert_array_equal(expected.values[:, 4], [19807.25, np.nan, -1, 19724])
    samples, _ = read(save(tmp_path / name), label=None if "arff" in name else "kind")
    np.testing.assert_array_equal(samples.values, expected.values)
    assert samples.schema.kinds == ["number", "number", "word", "number", "date"]
    assert samples.labels.tolist() == FRAME["kind"].tolist()


@pytest.mark.parametrize("name", NAMES[1:])
@pytest.mark.parametrize("kept", [0, 0.2])
def test_a_damaged_file_gets_one_line(tmp_path, name, kept):
    content = save(tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(UserError, match=name) as caught:
        read(tmp_path / name)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.csv.xz", "t.csv.zip", "t.xlsx", "t.parquet", "t.arff.gz"])
def test_the_size_limit_holds_for_unpacked_data(tmp_path, monkeypatch, name):
    for module in ("text", "containers"):
        monkeypatch.setattr(f"sae_fknn.data.readers.tables.{module}.MAX_BYTES", 100)
    with pytest.raises(UserError, match="once unpacked"):
        read(save(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "module"), [("t.xlsx", "python_calamine"), ("t.parquet", "pyarrow.parquet"), ("t.arff", "arff")]
)
def test_a_missing_library_gives_the_install_command(tmp_path, monkeypatch, name, module):
    save(tmp_path / name)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UserError, match="pip install"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("t.parquet", {"separator": ";"}),
        ("t.xlsx", {"encoding": "cp1252"}),
        ("t.arff", {"header": False}),
        ("t.csv", {"sheet": 2}),
        ("t.npz", {"label": "y"}),
    ],
)
def test_an_option_without_effect_is_refused_unless_inherited(tmp_path, name, options):
    path = save(tmp_path / name)
    if name == "t.npz":
        np.savez(path, X=np.eye(2), y=[0, 1])
    with pytest.raises(UserError, match=f"`{next(iter(options))}` option has no effect"):
        read(path, **options)
    schema = read(path, label=None if name == "t.npz" else "kind")[0].schema
    read_for_model(path, schema, ReadOptions(**options), labelled=False, inherited=options)


def test_one_of_several_sheets_is_chosen(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["Trees"]}).to_excel(book, sheet_name="notes", index=False)
        FRAME.to_excel(book, sheet_name="old", index=False)
        FRAME[:3].to_excel(book, sheet_name="new", index=False, startrow=2, startcol=1)
    with pytest.raises(UserError, match=r"'old', 'new'.*`sheet`"):
        read(path)
    assert read(path, sheet="new", label="kind")[0].values.shape == (3, 5)


def test_a_workbook_may_hold_numbers_as_text_beside_true_ones(tmp_path):
    frame = pd.DataFrame(
        {"a": ["5,38", "1,5"], "b": ["3.300", "900"], "c": [1.234, 2.0], "label": ["x", "y"]}
    )
    assert read(save(tmp_path / "t.xlsx", frame))[0].values.tolist() == [[5.38, 3300, 1.234], [1.5, 900, 2]]


def test_nominal_numbers_are_words_in_a_sparse_arff_file(tmp_path):
    head = "@relation r\n@attribute a integer\n@attribute b {1,2}\n@attribute c {0,1}\n@data\n"
    (tmp_path / "t.arff").write_text(head + "{0 2.5, 1 2}\n{2 1}\n")
    samples, _ = read(tmp_path / "t.arff")
    assert samples.schema.kinds == ["number", "word"]
    assert (samples.values[:, 0].tolist(), samples.labels.tolist()) == ([2.5, 0], [0, 1])


def test_a_competition_folder_needs_no_option(tmp_path, caplog):
    frame = FRAME.rename(columns={"city": "category"})
    save(tmp_path / "train.csv", frame), save(tmp_path / "val.csv", frame[:1])
    save(tmp_path / "test.csv", frame[:3].drop(columns="kind"))
    save(tmp_path / "sample_submission.csv", frame[["kind"]])
    train, test = read(tmp_path)
    assert (test, train.schema.label_column) == (None, "kind")
    assert train.is_validation.tolist() == [False] * 4 + [True]
    assert "no labels" in caplog.text and "not reading sample_submission.csv" in caplog.text
    assert len(read_for_model(tmp_path, train.schema, ReadOptions(), labelled=False).values) == 3
    with pytest.raises(UserError, match=r"test split.*no labels"):
        read_for_model(tmp_path, train.schema, ReadOptions(), labelled=True)


@pytest.mark.parametrize("second", ["test.parquet", "val.csv.gz"])
def test_a_folder_holds_one_table_or_tables_named_for_their_splits(tmp_path, second):
    for name in ("README.md", "LICENSE.txt", ".hidden.csv"):
        (tmp_path / name).write_text("notes")
    save(tmp_path / "train.csv")
    assert read(tmp_path, label="kind")[1] is None
    save(tmp_path / second, FRAME.iloc[:2, ::-1])
    train, test = read(tmp_path, label="kind")
    np.testing.assert_array_equal(test.values, train.values[:2])
    save(tmp_path / "more.xlsx")
    with pytest.raises(UserError, match="several data files"):
        read(tmp_path)


@pytest.mark.parametrize("label", ["kind", "last", 6])
@pytest.mark.parametrize("header", [True, False])
def test_a_test_file_may_lack_the_label_that_the_option_gives(tmp_path, label, header):
    FRAME.to_csv(tmp_path / "train.csv", index=False)
    FRAME.drop(columns="kind").to_csv(tmp_path / "test.csv", index=False, header=header)
    assert read(tmp_path, label=label)[1] is None


def test_arff_as_weka_allows_it(tmp_path):
    path = tmp_path / "t.arff"
    path.write_text(
        "@relation r\n@attribute a real % cm\n@attribute b{'x %y',5%} % kind\n@attribute c integer\n@data\n"
        "1.5\t'x %y'\t1\n2.5,\t5%,2, \n3.5,5%,1 % again\n"
    )
    samples, _ = read_labelled(path, ReadOptions())
    assert samples.values[:, 0].tolist() == [1.5, 2.5, 3.5]
    assert samples.values[0, 1] != samples.values[1, 1] == samples.values[2, 1]
    assert repr(samples.labels.tolist()) == "[1, 2, 1]"


def test_a_column_of_lists_is_left_out(tmp_path):
    pd.DataFrame({"v": [0.5, 1.5] * 9, "tags": [[n, 1] for n in range(18)], "label": [*"ab"] * 9}).to_parquet(
        tmp_path / "t.parquet"
    )
    assert read_labelled(tmp_path / "t.parquet", ReadOptions())[0].schema.columns == ["v"]


def test_a_feature_that_the_test_file_lacks_is_not_taken_for_the_label(tmp_path):
    (tmp_path / "train.csv").write_text("v,sex,label\n1.5,F,a\n2.5,M,b\n")
    (tmp_path / "test.csv").write_text("v,label\n1.5,a\n2.5,b\n")
    with pytest.raises(UserError, match=r"'sex'.* or .*'label'"):
        read_labelled(tmp_path, ReadOptions())
