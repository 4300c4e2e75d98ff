import numpy as np
import pytest
from safetensors import SafetensorError

from sae_fknn.errors import UserError
from sae_fknn.storage import atomic_path, load_bundle, save_bundle

ARRAYS = {"transposed": np.arange(6.0).reshape(2, 3).T, "scalar": np.array(2), "empty": np.zeros((0, 3))}


def test_a_bundle_reads_back_and_its_bytes_are_stable(tmp_path):
    digest = save_bundle(tmp_path / "a", ARRAYS, {"x": 1, "y": ["é"]})
    save_bundle(tmp_path / "b", dict(reversed(ARRAYS.items())), {"y": ["é"], "x": 1})
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    bundle = load_bundle(tmp_path / "a")
    assert (bundle.digest, bundle.meta) == (digest, {"x": 1, "y": ["é"]})
    assert all(np.array_equal(bundle.arrays[name], array) for name, array in ARRAYS.items())


@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: b[:-1] + b"\x01", lambda b: b""])
def test_damage_is_noticed(tmp_path, damage):
    path = tmp_path / "a"
    save_bundle(path, ARRAYS, {})
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UserError, match="damaged"):
        load_bundle(path)


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "a"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_bundle_is_as_readable_as_any_new_file(tmp_path):
    save_bundle(tmp_path / "bundle", {"values": np.ones(2)}, {})
    (tmp_path / "plain").touch()
    assert (tmp_path / "bundle").stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path, mode):
    save_bundle(tmp_path / "file", ARRAYS, {})
    (tmp_path / "file").chmod(mode)
    (tmp_path / "link").symlink_to("file")
    save_bundle(tmp_path / "link", ARRAYS, {"new": True})
    assert (tmp_path / "file").stat().st_mode & 0o777 == mode
    assert load_bundle(tmp_path / "file").meta == {"new": True} and (tmp_path / "link").is_symlink()


def test_a_full_disk_is_named(tmp_path, monkeypatch):
    def fail(*_):
        raise SafetensorError("No space left on device")

    monkeypatch.setattr("sae_fknn.storage.save_file", fail)
    with pytest.raises(UserError, match=r"Cannot write .*No space left"):
        save_bundle(tmp_path / "a", ARRAYS, {})
    assert not list(tmp_path.iterdir())
