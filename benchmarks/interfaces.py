"""The remaining features, small and large, and how cost grows with ten times MNIST's rows."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.datasets import make_classification

from benchmarks.commands import run
from benchmarks.inputs import mnist
from benchmarks.timing import race, report
from sae_fknn import FuzzyKNNClassifier, StackedAutoencoder, TangentKNNClassifier
from sae_fknn.data.readers.read import read_labelled
from sae_fknn.spec.data import ReadOptions
from study import paths


def interfaces(repeats: int) -> None:
    dataset = mnist()
    pictures, digits = dataset.values.reshape(-1, 28, 28), dataset.labels
    values, labels = make_classification(100_000, 40, n_informative=12, n_classes=5, random_state=0)
    table = pd.DataFrame(values.round(5)).add_prefix("x").assign(label=labels)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows in (1, 150, 100_000):
            table[:rows].to_csv(folder / f"{rows}.csv", index=False)
        np.savez(folder / "pictures.npz", X=pictures, y=digits)
        for number in range(10_000):
            (folder / f"pictures/{digits[number]}").mkdir(parents=True, exist_ok=True)
            Image.fromarray(pictures[number]).save(folder / f"pictures/{digits[number]}/{number}.png")

        sources = {
            "CSV, 100,000 × 41": folder / "100000.csv",
            "npz, 70,000 × 784": folder / "pictures.npz",
            "IDX, 70,000 × 784": paths.downloads("mnist"),
            "10,000 PNG files": folder / "pictures",
        }
        readers = {
            what: partial(_ignoring_repeat, read_labelled, path, ReadOptions())
            for what, path in sources.items()
        }
        report("Reading", race(readers, repeats))

        model = folder / "model"
        _time_commands(
            "Command line",
            {
                "--help": ["--help"],
                "fit, 150 × 40": ["fit", folder / "150.csv", "--out", model],
                "fit, 100,000 × 40": ["fit", folder / "100000.csv", "--out", model],
                "predict, 1 row": ["predict", model, folder / "1.csv"],
                "predict, 100,000 rows": ["predict", model, folder / "100000.csv"],
                "fit, MNIST": ["fit", paths.downloads("mnist"), "--out", model],
            },
        )

    pixels, split = dataset.inputs(), dataset.split
    voter = FuzzyKNNClassifier().fit(values, labels)
    tangent = TangentKNNClassifier(image_shape=(28, 28))
    estimators: dict[str, Callable[[int], Any]] = {
        "StackedAutoencoder.fit, 150 × 40": lambda _: StackedAutoencoder().fit(values[:150]),
        "FuzzyKNNClassifier.predict, 1 of 100,000": lambda _: voter.predict(values[:1]),
        "TangentKNNClassifier, 10,000 × 60,000": lambda _: tangent.fit(
            pixels[split.train], digits[split.train]
        ).predict(pixels[split.test]),
    }
    report("Estimators", race(estimators, repeats))


def growth(repeats: int) -> None:
    dataset, generator = mnist(), np.random.default_rng(0)
    pictures, digits = dataset.values[:60_000].reshape(-1, 28, 28), dataset.labels[:60_000]
    with tempfile.TemporaryDirectory() as name:
        folder, commands = Path(name), {}
        for times in (1, 10):
            # Shifted, so that no row is a duplicate.
            shifts = generator.permutation([(y, x) for y in range(-2, 2) for x in range(-2, 2)])[:times]
            rows = np.concatenate([np.roll(pictures, shift, (1, 2)) for shift in shifts])
            data, model = folder / f"{times}.npz", folder / f"{times}.model"
            np.savez(data, X=rows, y=np.tile(digits, times), X_test=pictures[:10_000], y_test=digits[:10_000])
            commands[f"fit, {len(rows):,} rows"] = ["fit", data, "--out", model, *_ONE_EPOCH]
            commands[f"predict 10,000 among {len(rows):,}"] = ["predict", model, data]
        _time_commands("Growth, with one epoch of each training", commands)


_ONE_EPOCH = ["--layers", "500,250,30", "--epochs", "1", "--pretrain-epochs", "1"]


def _time_commands(title: str, commands: dict[str, list[Any]]) -> None:
    timings = race(
        {what: partial(_ignoring_repeat, run, "sae-fknn", *words) for what, words in commands.items()}, 1
    )
    report(title, timings, {what: f"{timed.results[0]:,.0f} MB" for what, timed in timings.items()})


def _ignoring_repeat(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments[:-1])
