import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import ExifTags, Image

from sae_fknn.data.dataset import Schema
from sae_fknn.data.readers.read import read_for_model, read_labelled
from sae_fknn.errors import UserError
from sae_fknn.spec.data import ReadOptions

AUTOMATIC = ReadOptions()


def save(path, image=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (image or Image.new("L", (3, 2), 100)).save(path, **options)
    return path


def read_as(path, shape):
    return read_for_model(path, Schema(int(np.prod(shape)), image_shape=shape), AUTOMATIC, labelled=False)


def test_class_folders_without_their_clutter(tmp_path):
    for name in ("007/a.png", "007/deeper/b.PNG", "train/c.bmp", ".cache/d.png", "007/.e.png"):
        save(tmp_path / name)
    for name in ("007/Thumbs.db", "007/a.json", "README.md", "labels.csv"):
        (tmp_path / name).write_text("x")
    train, test = read_labelled(tmp_path, AUTOMATIC)
    assert train.names == ["007/a.png", "007/deeper/b.PNG", "train/c.bmp"]
    assert (train.labels.tolist(), train.schema.image_shape, test) == (
        ["007", "007", "train"],
        (1, 2, 3),
        None,
    )


def test_the_training_pictures_decide_the_shape_of_the_test_split(tmp_path):
    save(tmp_path / "Train/a/1.png", Image.new("RGB", (256, 128), "red"))
    save(tmp_path / "val/b/1.png", Image.new("L", (256, 128)))
    save(tmp_path / "test/b/1.png")
    train, test = read_labelled(tmp_path, AUTOMATIC)
    assert (train.schema.image_shape, train.labels.tolist()) == ((3, 32, 64), ["a", "b"])
    assert train.is_validation.tolist() == [False, True]
    assert test.values.shape == (1, 3 * 32 * 64)
    assert read_as(tmp_path, (1, 2, 2)).names == ["test/b/1.png"]
    assert read_labelled(tmp_path, ReadOptions(image_shape="4x5"))[0].schema.image_shape == (3, 4, 5)


def test_a_flat_folder_keeps_the_order_that_a_file_manager_shows(tmp_path):
    for number in (10, 2, 1):
        save(tmp_path / f"{number}.png", Image.new("L", (5, 5), number))
    samples = read_as(tmp_path, (1, 1, 1))
    assert (samples.names, samples.values.tolist()) == (["1.png", "2.png", "10.png"], [[1], [2], [10]])
    assert read_as(tmp_path / "2.png", (1, 1, 1)).names == ["2.png"]
    with pytest.raises(UserError, match=r"1\.png has no label"):
        read_labelled(tmp_path, AUTOMATIC)
    with pytest.raises(UserError, match="not trained on picture"):
        read_for_model(tmp_path, Schema(1, ["a"], "label", (1, 1, 1)), AUTOMATIC, labelled=False)


@pytest.mark.parametrize(
    ("name", "image", "shown"),
    [
        ("a.png", Image.new("1", (2, 2), 1), [255] * 3),
        ("a.png", Image.new("I;16", (2, 2), 100 * 257), [100] * 3),
        ("a.tif", Image.new("F", (2, 2), 0.2), [51] * 3),
        ("a.png", Image.new("RGBA", (2, 2), (0, 0, 0, 0)), [255] * 3),
        ("a.png", Image.new("LA", (2, 2), (0, 51)), [204] * 3),
        ("a.gif", Image.new("RGB", (2, 2), "red").convert("P"), [255, 0, 0]),
        ("a.tif", Image.new("CMYK", (2, 2), (255, 0, 0, 0)), [0, 255, 255]),
        ("a.jpg", Image.new("L", (400, 300), 128), [128] * 3),
    ],
)
def test_each_mode_is_read_as_a_viewer_shows_it(tmp_path, name, image, shown):
    assert read_as(save(tmp_path / name, image), (3, 1, 1)).values.tolist() == [shown]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize(
    ("suffix", "options"),
    [("png", {}), ("jpg", {"quality": 100}), ("webp", {"lossless": True}), ("avif", {"quality": 100}),
     ("tif", {}), ("tif", {"compression": "tiff_lzw"})],
)  # fmt: skip
def test_a_turned_picture_is_read_upright(tmp_path, suffix, options, mode, orientation):
    upright = np.kron(40 * np.arange(6).reshape(3, 2), np.ones((8, 8))).astype(np.uint8)
    # Where the EXIF standard says that the stored rows and columns start.
    stored = [upright, upright[:, ::-1], upright[::-1, ::-1], upright[::-1]][(orientation - 1) % 4]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    image = Image.fromarray(stored.T if orientation > 4 else stored).convert(mode)
    save(tmp_path / f"a/1.{suffix}", image, exif=exif, **options)
    train, _ = read_labelled(tmp_path, AUTOMATIC)
    assert train.schema.image_shape[1:] == upright.shape
    np.testing.assert_allclose(train.values[0, : upright.size], upright.ravel(), atol=4)


RAMP = np.linspace(0, 255, 1600).round().reshape(40, 40)


def deep(path, pixels, dtype):
    return save(path, Image.fromarray(np.asarray(pixels).astype(dtype)))


@pytest.mark.parametrize(
    ("suffix", "dtype", "black", "white"),
    [("tif", "f4", 0, 1), ("tif", "f4", 0, 255), ("tif", "f4", -1, 1), ("tif", "f4", 0, 1e-6),
     ("tif", "f4", 290, 310), ("png", "u2", 0, 255), ("png", "u2", 0, 4095), ("tif", ">u2", 0, 65535),
     ("tif", "u2", 29000, 30000), ("tif", "i4", -1024, 3000), ("tif", "i4", 0, 2e9)],
)  # fmt: skip
def test_deep_pictures_share_their_contrast_in_training_and_after(tmp_path, suffix, dtype, black, white):
    for name, share in (("bright", 1), ("dim", 0.05)):
        path = deep(tmp_path / name / f"1.{suffix}", black + RAMP / 255 * share * (white - black), dtype)
    train, _ = read_labelled(tmp_path, AUTOMATIC)
    np.testing.assert_allclose(train.values, [RAMP.ravel(), 0.05 * RAMP.ravel()], atol=1.5)
    alone = read_for_model(path, train.schema, AUTOMATIC, labelled=False)
    assert np.array_equal(alone.values[0], train.values[1])


def test_a_hot_pixel_does_not_darken_the_rest(tmp_path):
    pixels = RAMP * 4095 / 255
    pixels[-1, -1] = 65535
    np.testing.assert_allclose(
        read_as(deep(tmp_path / "1.png", pixels, "u2"), (1, 40, 40)).values[0], RAMP.ravel()
    )


def test_deep_pictures_in_another_range_than_in_training(tmp_path):
    shares, bytes_ = deep(tmp_path / "a/x/1.tif", RAMP / 255, "f4"), deep(tmp_path / "b/x/1.tif", RAMP, "f4")
    of_shares, of_bytes = (read_labelled(tmp_path / name, AUTOMATIC)[0].schema for name in "ab")
    assert np.array_equal(
        read_for_model(bytes_, of_shares, AUTOMATIC, labelled=False).values[0], RAMP.ravel()
    )
    with pytest.raises(UserError, match="same range"):
        read_for_model(shares, of_bytes, AUTOMATIC, labelled=False)
    with pytest.raises(UserError, match=r"a.x.1\.tif reach 1,"):
        read_labelled(tmp_path, AUTOMATIC)


def test_a_model_of_format_1_reads_deep_pictures_as_it_was_trained(tmp_path):
    schema = Schema.from_json({"n_features": 1, "image_shape": [1, 1, 1]})
    path = deep(tmp_path / "1.png", [[10 * 257]], "u2")
    assert read_for_model(path, schema, AUTOMATIC, labelled=False).values.tolist() == [[10]]


def test_one_picture_in_several_lossless_formats_is_one_row(tmp_path):
    image = Image.fromarray(np.random.default_rng(0).integers(256, size=(90, 100), dtype=np.uint8))
    for name, mode in (("1.png", "L"), ("2.bmp", "RGB"), ("3.tif", "RGBA"), ("4.gif", "P"), ("5.tif", "F")):
        save(tmp_path / "a" / name, image.convert(mode))
    assert len(np.unique(read_labelled(tmp_path, AUTOMATIC)[0].values, axis=0)) == 1


def test_files_of_several_frames(tmp_path, caplog):
    first, second, preview = Image.new("L", (4, 4), 50), Image.new("L", (4, 4), 200), Image.new("L", (2, 2))
    for name, other in (("a.gif", second), ("b.png", second), ("c.tif", preview)):
        save(tmp_path / name, first, save_all=True, append_images=[other])
    assert read_as(tmp_path, (1, 1, 1)).values.tolist() == [[50]] * 3
    assert "first frame of 2 animations" in caplog.text
    with pytest.raises(UserError, match=r"d\.tif is a stack"):
        read_as(save(tmp_path / "d.tif", first, save_all=True, append_images=[second]), (1, 1, 1))


def laid_out(base, folders):
    for folder in folders.split(","):
        save(base / folder.strip() / "1.png")
    return read_labelled(base, AUTOMATIC)


@pytest.mark.parametrize(
    ("folders", "train_labels", "test_labels"),
    [
        ("training_set/a, training_set/b, test_set/a", "a b", "a"),
        ("Train Data/a, Train Data/b, TestImages/b", "a b", "b"),
        (
            "seg_train/seg_train/a, seg_train/seg_train/b, seg_test/seg_test/a, seg_pred/seg_pred",
            "None a b",
            "a",
        ),
        ("archive/pets/train/a, archive/pets/train/b, archive/pets/valid/a", "a b", "a"),
        ("archive/a, archive/b", "a b", None),
        ("seg_train/a, seg_train/b", "a b", None),
        ("a/train, a/test, b/train, b/test", "a b", "a b"),
        ("train/a/images, train/b/images, test/a/images", "a b", "a"),
        ("train/car, train/train, train/test, test/train", "car test train", "train"),
        ("train/a, train/b, test", "a b", None),
        ("train/a, train/b, test/images", "a b", None),
        ("a, b, Unlabelled Images, no_label, unsorted/x", "None a b None None", None),
        ("labelled/a, labelled/b, unlabeled", "a b None", None),
        ("bullet_train/2019, car/2019, test_tube, unknown", "bullet_train car test_tube unknown", None),
        ("invalid/x, valid/x", "invalid valid", None),
        ("negative_test, positive_test", "negative_test positive_test", None),
        ("contest, strain", "contest strain", None),
    ],
)
def test_folders_are_told_from_classes(tmp_path, folders, train_labels, test_labels):
    read = [part and " ".join(map(str, part.labels)) for part in laid_out(tmp_path, folders)]
    assert read == [train_labels, test_labels]


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        ("training_set, test_set", "has no label"),
        ("seg_test/a, seg_test/b", "no training split"),
        ("my_train/a, my_test/a, extra/a", "extra lies beside"),
        ("train, test, extra", "extra lies beside"),
    ],
)
def test_a_layout_without_clear_classes_is_refused(tmp_path, folders, message):
    with pytest.raises(UserError, match=message):
        laid_out(tmp_path, folders)


def test_unreadable_and_oversized_pictures_are_named(tmp_path, monkeypatch):
    path = save(tmp_path / "a/1.png", Image.effect_noise((50, 50), 50))
    with monkeypatch.context() as patch:
        patch.setattr("sae_fknn.data.readers.pixels.MAX_PICTURE_PIXELS", 100)
        with pytest.raises(UserError, match=r"1\.png is too large"):
            read_labelled(tmp_path, AUTOMATIC)
    for content in (path.read_bytes()[:200], b"text"):
        path.write_bytes(content)
        with pytest.raises(UserError, match=r"picture .*1\.png"):
            read_labelled(tmp_path, AUTOMATIC)


@given(arrays(np.uint8, st.tuples(st.integers(1, 5), st.integers(1, 5), st.just(3))))
def test_any_picture_reads_back_exactly(tmp_path_factory, pixels):
    path = save(tmp_path_factory.getbasetemp() / "any.png", Image.fromarray(pixels))
    planes = pixels.transpose(2, 0, 1)
    assert np.array_equal(read_as(path, planes.shape).values[0], planes.ravel())


def test_splits_under_unknown_names_are_not_taken_for_classes(tmp_path):
    for name in ("fold1/cat", "fold1/dog", "fold2/cat", "fold2/dog"):
        save(tmp_path / name / "1.png")
    with pytest.raises(UserError, match="either level"):
        read_labelled(tmp_path, AUTOMATIC)
    assert read_as(tmp_path, (1, 1, 1)).values.shape == (4, 1)
