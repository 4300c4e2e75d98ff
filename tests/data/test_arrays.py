import gzip
import struct
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sae_fknn.data.dataset import Schema
from sae_fknn.data.readers.read import read_for_model, read_labelled
from sae_fknn.errors import UserError
from sae_fknn.spec.data import ReadOptions

AUTOMATIC = ReadOptions()
PICTURES = np.arange(24, dtype=np.uint8).reshape(4, 2, 3)
LABELS = np.array([0, 1, 0, 1], np.uint8)


def idx_bytes(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


@given(
    arrays(
        st.sampled_from([np.uint8, np.int32, np.float32, np.float64, np.bool_]),
        array_shapes(min_dims=2, max_dims=3),
        elements={"allow_nan": False, "allow_infinity": False},
    )
)
def test_any_array_reads_back_exactly(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "any.npz"
    np.savez(path, X=values, y=np.arange(len(values)))
    train, test = read_labelled(path, AUTOMATIC)
    assert np.array_equal(train.values, values.reshape(len(values), -1))
    assert (train.schema.image_shape is None, test) == (values.ndim == 2, None)


def test_colour_arrays_are_flattened_channel_by_channel_and_resized_for_a_model(tmp_path):
    pictures = np.full((2, 4, 5, 3), [10, 20, 30], np.uint8)
    np.savez(
        tmp_path / "a.npz", x_train=pictures, y_train=[[b"a"], [b"b"]], x_test=pictures[:1], y_test=["b"]
    )
    train, test = read_labelled(tmp_path, AUTOMATIC)
    assert train.values[0].tolist() == [10] * 20 + [20] * 20 + [30] * 20
    assert (train.labels.tolist(), test.labels.tolist()) == (["a", "b"], ["b"])
    small = read_for_model(tmp_path, Schema(3, image_shape=(3, 1, 1)), AUTOMATIC, labelled=False)
    assert small.values.tolist() == [[10, 20, 30]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"names": LABELS}, "no array named X"),
        ({"X": PICTURES}, "array named y"),
        ({"X": PICTURES, "y": LABELS[:3]}, "4 rows but 3 labels"),
        ({"X": PICTURES, "y": np.eye(4)}, "one-hot"),
        ({"X": PICTURES, "y": LABELS.astype(object)}, "Python objects"),
        ({"X": LABELS, "y": LABELS}, "shape"),
        ({"X": PICTURES[:0], "y": LABELS[:0]}, "no rows"),
        ({"X": [[1, 2], [np.inf, 3]], "y": [0, 1]}, "row 2, column 1"),
        ({"X": [[1], [2]], "y": [0, np.inf]}, "row 2: the label"),
        ({"X": [[[1, 2]], [[3, np.nan]]], "y": [0, 1]}, "row 2, column 2.*fill_empty"),
        ({"a": PICTURES, "b": PICTURES, "y": LABELS}, "any of a, b could be the values"),
        ({"X": PICTURES, "label": LABELS, "target": LABELS}, "any of label, target could be the labels"),
        ({"X": PICTURES, "weights": LABELS}, "array named y"),
        ({"X": [[1]], "y": [0], "X_test": [[1, 2]], "y_test": [0]}, "2 values a row"),
    ],
)
def test_a_bad_npz_is_refused(tmp_path, content, message):
    np.savez(tmp_path / "a.npz", **content)
    with pytest.raises(UserError, match=message):
        read_labelled(tmp_path, AUTOMATIC)


@pytest.mark.parametrize(
    "names",
    ["data target", "images labels", "arr_0 arr_1", "arr_1 arr_0", "features classes", "values Y",
     "trainX trainY testX testY", "Xtr Ytr Xte Yte", "train train_labels test test_labels",
     "train_set_x train_set_y test_set_x test_set_y", "X y X_test y_test X_val y_val",
     "train_images train_labels test_images test_labels val_images val_labels",
     "xtrain ytrain xtest ytest xvalid yvalid", "training_faces training_y holdout_faces holdout_y"],
)  # fmt: skip
def test_arrays_go_by_any_usual_name(tmp_path, names, caplog):
    content = [array + part for part in range(3) for array in (PICTURES, LABELS)]
    np.savez(tmp_path / "a.npz", **dict(zip(names.split(), content, strict=False)))
    train, test = read_labelled(tmp_path, AUTOMATIC)
    n_parts = len(names.split()) // 2
    parts = [0, 2] if n_parts == 3 else [0]
    assert (train.values[::4, 0].tolist(), train.labels[::4].tolist()) == (parts, parts)
    assert train.is_validation is None if n_parts < 3 else train.is_validation.tolist() == [0] * 4 + [1] * 4
    assert test is None if n_parts == 1 else (test.values[0, 0], test.labels[0]) == (1, 1)
    assert not caplog.text


def test_arrays_that_are_left_out_are_named(tmp_path, caplog):
    flat = PICTURES.reshape(4, -1)
    np.savez(tmp_path / "a.npz", data=flat, images=PICTURES, target=LABELS, classes=["a", "b"], more=flat[:2])
    train, _ = read_labelled(tmp_path, AUTOMATIC)
    assert (train.schema.image_shape, train.labels.tolist()) == ((1, 2, 3), [0, 1, 0, 1])
    assert "arrays data, more." in caplog.text


def test_a_plain_name_beats_a_numbered_one(tmp_path):
    np.savez(tmp_path / "a.npz", X2=[[1]], y2=[2], X=[[3]], y=[4])
    train, _ = read_labelled(tmp_path, AUTOMATIC)
    assert (train.values.tolist(), train.labels.tolist()) == ([[3]], [4])


def test_gaps_and_missing_labels_in_an_npz(tmp_path):
    np.savez(tmp_path / "a.npz", X=[[1, np.nan], [2, 3]], y=[np.nan, 4], X_test=[[5, 6]])
    train, test = read_labelled(tmp_path, AUTOMATIC)
    np.testing.assert_array_equal(train.values, [[1, np.nan], [2, 3]])
    assert (train.labels.tolist(), test) == ([None, 4], None)
    assert read_for_model(tmp_path, train.schema, AUTOMATIC, labelled=False).values.tolist() == [[5, 6]]
    with pytest.raises(UserError, match="words or dates"):
        read_for_model(tmp_path, Schema(2, kinds=["word", "number"]), AUTOMATIC, labelled=False)


def test_an_npz_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr("sae_fknn.data.readers.npz.MAX_BYTES", 10_000)
    np.savez_compressed(tmp_path / "a.npz", X=np.zeros((100, 100)))
    with pytest.raises(UserError, match="once unpacked"):
        read_labelled(tmp_path, AUTOMATIC)


@pytest.mark.parametrize(("suffix", "pack"), [("", bytes), (".gz", gzip.compress), (".gz", bytes)])
def test_idx_folders(tmp_path, suffix, pack):
    for prefix, rows in (("train", slice(3)), ("t10k", slice(3, 4))):
        (tmp_path / f"{prefix}-images-idx3-ubyte{suffix}").write_bytes(pack(idx_bytes(PICTURES[rows])))
        (tmp_path / f"{prefix}-labels.idx1-ubyte{suffix}").write_bytes(pack(idx_bytes(LABELS[rows])))
    train, test = read_labelled(tmp_path, AUTOMATIC)
    assert np.array_equal(train.values, PICTURES[:3].reshape(3, 6))
    assert (train.schema.image_shape, test.labels.tolist()) == ((1, 2, 3), [1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (idx_bytes(PICTURES)[:-1], "damaged"),
        (idx_bytes(PICTURES) + b"\0", "damaged"),
        (gzip.compress(idx_bytes(PICTURES), mtime=0)[:-9], "damaged"),
        (b"<html></html>", "not the kind"),
        (struct.pack(">HBB3I", 0, 8, 3, 2**31, 2**31, 28), "too large"),
    ],
)
def test_a_bad_idx_file_is_named(tmp_path, content, message):
    (tmp_path / "train-images-idx3-ubyte").write_bytes(content)
    (tmp_path / "train-labels-idx1-ubyte").write_bytes(idx_bytes(LABELS))
    with pytest.raises(UserError, match=f"train-images.*{message}"):
        read_labelled(tmp_path, AUTOMATIC)


def test_cifar_batches(tmp_path):
    folder = tmp_path / "cifar-10-batches-bin"
    folder.mkdir()
    for label, name in enumerate(["data_batch_1.bin", "data_batch_2.bin", "test_batch.bin"]):
        (folder / name).write_bytes(bytes([label]) + bytes([label + 50]) * 3072)
    (folder / "batches.meta.txt").write_text("airplane\n")
    train, test = read_labelled(tmp_path, AUTOMATIC)
    assert (train.labels.tolist(), test.labels.tolist()) == (["airplane", "automobile"], ["bird"])
    assert (train.values[:, 0].tolist(), train.schema.image_shape) == ([50, 51], (3, 32, 32))
    (folder / "test_batch.bin").write_bytes(bytes(100))
    with pytest.raises(UserError, match=r"test_batch\.bin is damaged"):
        read_labelled(folder, AUTOMATIC)


@pytest.mark.parametrize(
    ("name", "message"), [("a.npz", "damaged"), ("a.json", "not supported"), ("README", "holds no data")]
)
def test_files_that_are_not_data(tmp_path, name, message):
    with pytest.raises(UserError, match="does not exist"):
        read_labelled(tmp_path / name, AUTOMATIC)
    (tmp_path / name).write_text("text")
    with pytest.raises(UserError, match=message):
        read_labelled(tmp_path / name if "." in name else tmp_path, AUTOMATIC)


def test_heavy_libraries_are_imported_only_when_needed():
    script = """
import sys, sae_fknn.spec.data
assert "numpy" not in sys.modules
import sae_fknn.data.prepare
assert not {"pandas", "PIL", "sklearn", "torch", "requests"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
