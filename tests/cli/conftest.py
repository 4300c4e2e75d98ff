import csv
import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from sae_fknn.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))

    @property
    def labels(self):
        return [row["label"] for row in self.rows]

    @property
    def refusal(self):
        assert self.status != 0 and self.out == "" and self.err.count("\n") == 1, self
        return self.err


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def fit(cli):
    """A short training that writes the file `model`, and holds out a fifth of a single file."""

    def fit(data, *words):
        split = () if Path(data).is_dir() else ("--test", 0.2)
        return cli("fit", data, "--out", "model", "-q", "--epochs", 5, *split, *words)

    return fit


@pytest.fixture
def blobs(cli):
    """Writes a table of well-separated classes, and returns its labels."""

    def write(name, classes=("a", "b", "c"), *, rows=60, seed=0, change=lambda values: values):
        positions = np.arange(rows) % len(classes)
        noise = np.random.default_rng(seed).normal(size=(rows, 4))
        values = change(noise + 12 * np.eye(4)[positions])
        labels = [str(classes[position]) for position in positions]
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["v1", "v2", "v3", "v4", "class"])
            writer.writerows([*row, label] for row, label in zip(values.tolist(), labels, strict=True))
        return labels

    return write


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parents[1] / "fixtures"
