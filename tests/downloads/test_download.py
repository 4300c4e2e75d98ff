import gzip
import hashlib
import io
import json
import random
import socket
import tarfile
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from sae_fknn.errors import UserError
from study.downloads import fetch
from study.downloads.download import download
from study.downloads.manifest import read_manifest

CONTENT = random.Random(0).randbytes(300_000)
ARCHIVE = gzip.compress(CONTENT)
ENTRY = {"size": len(CONTENT), "sha256": hashlib.sha256(CONTENT).hexdigest()}


class Handler(BaseHTTPRequestHandler):
    """Acts out the server's script, a step for each request, and then behaves."""

    def do_GET(self):
        step = self.server.script.pop(0) if self.server.script else "whole"
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append((self.path, start))
        if isinstance(step, int):
            return self.send_error(step)
        if step.startswith("wait "):
            self.send_response(429)
            self.send_header("Retry-After", step.removeprefix("wait "))
            return self.end_headers()
        start = {"no ranges": 0, "early": start // 2, "late": start + 9}.get(step, start)
        end = start + 1000 if step == "short" else len(ARCHIVE)
        others = {
            "html": b"<html></html>",
            "other": gzip.compress(b"other"),
            "packed again": gzip.compress(ARCHIVE),
        }
        body = others.get(step, ARCHIVE[start:end])
        self.send_response(206 if start else 200)
        if start and step != "unplaced":
            self.send_header("Content-Range", f"bytes {start}-{end - 1}/{len(ARCHIVE)}")
        if step in ("encoded", "packed again"):
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if step in ("half", "stall") else body)
        if step == "stall":
            self.rfile.read()  # until the client gives up

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def local_and_quick(monkeypatch):
    monkeypatch.delenv("SAE_FKNN_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch, "PAUSE_SECONDS", 0)


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def dead_url():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unlistening.getsockname()[1]}"


@pytest.fixture
def run(tmp_path):
    def run(*addresses, archives=None):
        archives = archives or {"a.gz": {"a": ENTRY}}
        manifest = {"name": "toy", "credit": "Random.", "addresses": list(addresses), "archives": archives}
        (tmp_path / "manifest.yaml").write_text(json.dumps(manifest))
        download(tmp_path / "manifest.yaml", tmp_path / "out", tmp_path / "scratch")
        return {path.name: path.read_bytes() == CONTENT for path in (tmp_path / "out").iterdir()}

    return run


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.mark.parametrize("script", [[403], ["html"], ["other"], [503] * 3])
def test_a_bad_address_gives_way_to_the_next(run, server, dead_url, script):
    server.script = list(script)
    assert run(dead_url, f"{server.url}/first", f"{server.url}/second/") == {"a": True}
    assert [path for path, _ in server.requests] == ["/first/a.gz"] * len(script) + ["/second/a.gz"]


@pytest.mark.parametrize("script", [["half"], ["stall"], ["half", 503], ["half", "no ranges"]])
def test_a_broken_transfer_resumes(run, server, script, monkeypatch):
    monkeypatch.setattr(fetch, "STALL_SECONDS", 0.3)
    server.script = list(script)
    assert run(server.url) == {"a": True}
    assert len(server.requests) == len(script) + ("no ranges" not in script)
    assert server.requests[-1][1] > 0


@pytest.mark.parametrize(
    ("step", "resumed"),
    [("early", []), ("short", [True]), ("late", [False]), ("unplaced", [False]), ("encoded", [False])],
)
def test_only_a_range_that_fits_is_appended(server, tmp_path, step, resumed):
    server.script = ["half", step]
    fetch.fetch(server.url, tmp_path / "part", 10**6)
    assert (tmp_path / "part").read_bytes() == ARCHIVE
    assert [start > 0 for _, start in server.requests] == [False, True, *resumed]


@pytest.mark.parametrize("step", ["encoded", "packed again"])
def test_an_archive_that_is_sent_with_a_content_encoding(run, server, step):
    server.script = [step]
    assert (run(server.url), len(server.requests)) == ({"a": True}, 1)


def test_a_server_that_asks_for_a_wait_gets_it_or_is_left(run, server, monkeypatch):
    waits = []
    monkeypatch.setattr(fetch, "time", SimpleNamespace(sleep=waits.append))
    server.script = ["wait 7", "wait 3600", "wait soon", f"wait {formatdate(time.time() + 30, usegmt=True)}"]
    assert run(f"{server.url}/first", f"{server.url}/second") == {"a": True}
    assert waits == pytest.approx([7, 0, 30], abs=3)
    assert [path for path, _ in server.requests] == ["/first/a.gz"] * 2 + ["/second/a.gz"] * 3


def test_a_manifest_is_yaml_1_2(tmp_path):
    put(
        tmp_path / "m.yaml",
        f"{{name: no, credit: on, addresses: [x], archives: {{a: {{a: {ENTRY}}}}}}}".encode(),
    )
    assert read_manifest(tmp_path / "m.yaml").name == "no"


@pytest.mark.parametrize("spoil", [False, True])
def test_a_later_run_resumes_and_then_needs_no_server(run, server, tmp_path, spoil):
    server.script = ["half", 403]
    with pytest.raises(UserError, match="HTTP 403"):
        run(server.url)
    [partial] = (tmp_path / "scratch/toy").iterdir()
    if spoil:
        partial.write_bytes(b"wrong")
    assert run(server.url) == run(server.url) == {"a": True}
    assert [start > 0 for _, start in server.requests] == [False, True, True] + [False] * spoil


def test_a_truncated_cached_file_is_replaced(run, server, tmp_path):
    put(tmp_path / "scratch/toy/a.gz", ARCHIVE[:1000])
    assert run(server.url) == {"a": True}


def test_nothing_unverified_is_left(run, server, tmp_path):
    server.script = ["other"]
    with pytest.raises(UserError, match="wrong SHA-256"):
        run(server.url)
    assert not [*(tmp_path / "out").iterdir(), *(tmp_path / "scratch/toy").iterdir()]


def test_with_no_network_files_put_by_hand_are_used(run, dead_url, tmp_path):
    archives = {"a.gz": {"a": ENTRY}, "b.gz": {"b": ENTRY}}
    with pytest.raises(UserError, match=r"no connection.*Put a\.gz, b\.gz from") as caught:
        run(dead_url, archives=archives)
    assert str(tmp_path / "scratch" / "toy") in str(caught.value)
    put(tmp_path / "scratch/toy/a.gz", ARCHIVE)
    put(tmp_path / "scratch/toy/b", CONTENT)
    assert run(dead_url, archives=archives) == {"a": True, "b": True}


def test_a_mirror_replaces_the_addresses(run, server, tmp_path, monkeypatch):
    monkeypatch.setenv("SAE_FKNN_MIRROR", str(tmp_path / "mirror"))
    with pytest.raises(UserError, match="no such file"):
        run(server.url)
    put(tmp_path / "mirror/toy/a.gz", ARCHIVE)
    assert (run(server.url), server.requests) == ({"a": True}, [])
    monkeypatch.setenv("SAE_FKNN_MIRROR", f"{server.url}/mirror/")
    assert (run(server.url), server.requests) == ({"a": True}, [("/mirror/toy/a.gz", 0)])


def test_tar_members_are_matched_by_base_name(run, dead_url, tmp_path):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name in ("../a", "deep/er/b", "../unlisted"):
            member = tarfile.TarInfo(name)
            member.size = len(CONTENT)
            tar.addfile(member, io.BytesIO(CONTENT))
    put(tmp_path / "scratch/toy/all.tar.gz", buffer.getvalue())
    with pytest.raises(UserError, match="lacks c"):
        run(dead_url, archives={"all.tar.gz": dict.fromkeys("abc", ENTRY)})
    assert not list((tmp_path / "out").iterdir())
    assert run(dead_url, archives={"all.tar.gz": dict.fromkeys("ab", ENTRY)}) == {"a": True, "b": True}
    assert {path.name for path in tmp_path.iterdir()} == {"manifest.yaml", "out", "scratch"}


@pytest.mark.parametrize(("name", "n_files"), [("mnist", 4), ("cifar10", 6)])
def test_the_shipped_manifests_are_valid(name, n_files):
    manifest = read_manifest(Path(__file__).parents[2] / "data" / name / "manifest.yaml")
    assert (manifest.name, sum(map(len, manifest.archives.values()))) == (name, n_files)
