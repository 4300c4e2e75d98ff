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


def test_a_rotated_photo_is_turned_upright(tmp_path):
    upright = np.arange(6, dtype=np.uint8).reshape(3, 2)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    save(tmp_path / "a/1.png", Image.fromarray(np.rot90(upright)), exif=exif)
    train, _ = read_labelled(tmp_path, AUTOMATIC)
    assert (train.schema.image_shape, train.values.tolist()) == ((1, 3, 2), [list(range(6))])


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
