"""Measure the choices that `sae-fknn fit` makes by default. Prints the tables of docs/command-line.md."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from sklearn import datasets

from sae_fknn.data.dataset import Dataset, Schema
from sae_fknn.data.prepare import dataset_from_samples
from sae_fknn.data.readers.samples import Samples
from sae_fknn.model.fitting import fit_model, raw_knn
from sae_fknn.spec.data import DataSettings
from sae_fknn.spec.options import TrainingOptions, VoteOptions
from study.predictions import Predictions

Labelled = tuple[np.ndarray, np.ndarray]


def noisy_table(n_rows: int, n_columns: int, n_redundant: int) -> Labelled:
    """Four classes that live in eight directions. The columns that are not mixtures of those are noise."""
    return datasets.make_classification(
        n_rows,
        n_columns,
        n_informative=8,
        n_redundant=n_redundant,
        n_classes=4,
        class_sep=1.5,
        random_state=0,
    )


def glyphs(n_pictures: int, side: int) -> Labelled:
    """Ten letters in matplotlib's DejaVu and STIX fonts, moved, turned and sized at random."""
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    paths = [*folder.glob("DejaVu*.ttf"), *folder.glob("STIXGeneral*.ttf")]
    fonts = sorted(path for path in paths if "Display" not in path.name)
    generator, labels, pictures = np.random.default_rng(0), np.arange(n_pictures) % 10, []
    for label in labels:
        font = ImageFont.truetype(fonts[generator.integers(len(fonts))], generator.uniform(34, 50))
        picture = Image.new("L", (64, 64))
        ImageDraw.Draw(picture).text(
            tuple(generator.uniform(26, 38, 2)), "abcdeghnoq"[label], 255, font, "mm"
        )
        picture = picture.rotate(generator.uniform(-20, 20), Image.Resampling.BILINEAR)
        pictures.append(np.asarray(picture.resize((side, side)))[None])
    return np.stack(pictures), labels


def photo_crops(n_pictures: int, side: int) -> Labelled:
    """Which of twelve parts of scikit-learn's two photographs is a crop from? Crops may overlap."""
    parts = [
        part
        for photo in datasets.load_sample_images().images
        for band in np.array_split(photo, 2)
        for part in np.array_split(band, 3, axis=1)
    ]
    generator, labels, pictures = np.random.default_rng(0), np.arange(n_pictures) % len(parts), []
    for label in labels:
        top, left = generator.integers(np.array(parts[label].shape[:2]) - side)
        crop = parts[label][top : top + side, left : left + side] * generator.uniform(0.6, 1)
        pictures.append(crop.astype(np.uint8).transpose(2, 0, 1))
    return np.stack(pictures), labels


TABLES: dict[str, Callable[[], Labelled]] = {
    "iris": partial(datasets.load_iris, return_X_y=True),
    "wine": partial(datasets.load_wine, return_X_y=True),
    "breast cancer": partial(datasets.load_breast_cancer, return_X_y=True),
    "digits": partial(datasets.load_digits, return_X_y=True),
    "noisy": partial(noisy_table, 2000, 40, 4),
    "wide": partial(noisy_table, 200, 500, 50),
}
PICTURES: dict[str, Callable[[], Labelled]] = {
    "small glyphs": partial(glyphs, 300, 16),
    "glyphs": partial(glyphs, 1000, 28),
    "photo crops": partial(photo_crops, 1000, 32),
}
OBJECTIVES: dict[str, dict[str, Any]] = {
    "Reconstruction": {"neighborhood": 0, "patches": False},
    "Both": {"reconstruction": 1, "patches": False},
    "Neighbourhood": {"patches": False},
}
WITH_PATCHES: dict[str, dict[str, Any]] = {
    "Patches, reconstruction": {"neighborhood": 0, "patches": True},
    "Patches, neighbourhood": {"patches": True},
}


def split(values: np.ndarray, labels: np.ndarray, seed: int) -> Dataset:
    schema = Schema(values[0].size, image_shape=values.shape[1:] if values.ndim == 4 else None)
    samples = Samples(values.reshape(len(values), -1), labels, None, schema)
    return dataset_from_samples(samples, None, DataSettings(), seed)


def fitted(dataset: Dataset, options: dict[str, Any], seed: int) -> Predictions:
    return fit_model(dataset, TrainingOptions(**options, seed=seed), VoteOptions(), {}).predictions


def mean_errors(runs: list[Predictions]) -> str:
    test = np.mean([run.test != run.test_truth for run in runs])
    val = np.mean([run.val != run.val_truth for run in runs])
    return f"{100 * test:.1f} ({100 * val:.1f})"


def print_table(
    sources: dict[str, Callable[[], Labelled]], variants: dict[str, dict[str, Any]], n_splits: int
) -> None:
    print("| Data | Size | Raw kNN |", " | ".join(variants), "|\n" + "|---" * (3 + len(variants)) + "|")
    for name, source in sources.items():
        values, labels = source()
        splits = [split(values, labels, seed) for seed in range(n_splits)]
        cells = [name, " × ".join(map(str, values.shape)), mean_errors([raw_knn(data)[1] for data in splits])]
        for options in variants.values():
            cells.append(mean_errors([fitted(data, options, seed) for seed, data in enumerate(splits)]))
        print("|", " | ".join(cells), "|", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table-splits", type=int, default=5)
    parser.add_argument("--picture-splits", type=int, default=3)
    arguments = parser.parse_args()
    print("Mean test error in per cent, with the validation error in brackets.\n")
    if arguments.table_splits:
        print_table(TABLES, OBJECTIVES, arguments.table_splits)
    if arguments.picture_splits:
        print_table(PICTURES, OBJECTIVES | WITH_PATCHES, arguments.picture_splits)


if __name__ == "__main__":
    main()
