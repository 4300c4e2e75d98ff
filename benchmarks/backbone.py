"""`python -m benchmarks.backbone`: a backbone on CIFAR-10, after `dvc repro download@cifar10`."""

import argparse
from dataclasses import replace

import numpy as np
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from transformers import AutoImageProcessor, AutoModel

from benchmarks.timing import race, report, require
from sae_fknn.data.prepare import dataset_from_samples
from sae_fknn.data.readers.originals import Originals
from sae_fknn.data.readers.read import Samples, read_labelled
from sae_fknn.model.answers import Classifier
from sae_fknn.model.fitting import fit_model
from sae_fknn.network.compute import Compute
from sae_fknn.network.embedder import Embedder
from sae_fknn.network.epochs import Run
from sae_fknn.spec.data import DataSettings
from sae_fknn.spec.layers import BackboneSettings
from sae_fknn.spec.options import Options
from study import paths

_CASES = ((100, 100), (1000, 1000), (100, 5000))  # the first labels, among the first pictures
_TIMED_PICTURES, _BATCH = 96, 32


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.backbone")
    parser.add_argument("--name", default="facebook/dinov2-small")
    parser.add_argument("--test-pictures", type=int, default=10_000)
    arguments = parser.parse_args()
    settings, options = DataSettings(validation=0, test=0), Options(backbone=arguments.name)
    train, test = read_labelled(paths.downloads("cifar10"), settings)
    assert test and test.labels is not None and train.labels is not None
    embedder = Embedder(
        BackboneSettings(name=arguments.name), Run("backbone", 0, Compute.choose(), True), may_download=True
    )
    _race(embedder, train)

    # Embedded once for all cases, so the steps of `fit` are taken here one by one.
    features = embedder(max(count for _, count in _CASES), Originals(train).picture)
    queries, truth = (
        embedder(arguments.test_pictures, Originals(test).picture),
        test.labels[: arguments.test_pictures],
    )
    for n_labels, count in _CASES:
        labels = np.where(np.arange(count) < n_labels, train.labels[:count], np.array(None))
        dataset = dataset_from_samples(
            replace(train, values=train.values[:count], labels=labels), None, settings, 0
        )
        rows = np.concatenate([dataset.origins.places, dataset.unlabelled.origins.places])
        dataset = dataset.with_features(features[rows], embedder.record | {"white": 255})
        model = fit_model(dataset, settings, options)
        answers = {"ours": np.array(model.classes)[Classifier(model).classify(queries).labels]}
        for name, width in (
            ("logistic", features.shape[1]),
            ("logistic on the first token", features.shape[1] // 2),
        ):
            peer = LogisticRegression(max_iter=1000).fit(
                features[:n_labels, :width], labels[:n_labels].tolist()
            )
            answers[name] = peer.predict(queries[:, :width])
        errors = ", ".join(f"{name} {100 * np.mean(found != truth):.2f}" for name, found in answers.items())
        print(f"{n_labels:,} labels among {count:,} pictures. Error in per cent: {errors}", flush=True)


def _race(embedder: Embedder, samples: Samples) -> None:
    processor, model = (
        AutoImageProcessor.from_pretrained(embedder.name),
        AutoModel.from_pretrained(embedder.name),
    )
    pictures: list[Image.Image] = [Originals(samples).picture(row, 0) for row in range(_TIMED_PICTURES)]

    @torch.no_grad()
    def example(_: int) -> np.ndarray:
        batches = (pictures[start : start + _BATCH] for start in range(0, len(pictures), _BATCH))
        return np.concatenate(
            [model(**processor(batch, return_tensors="pt")).last_hidden_state[:, 0] for batch in batches]
        )

    timings = race(
        {"ours": lambda _: embedder(len(pictures), lambda row, _: pictures[row]), "transformers": example}, 1
    )
    ours, theirs = (timed.results[0] for timed in timings.values())
    require(
        np.corrcoef(ours[:, : theirs.shape[1]].ravel(), theirs.ravel())[0, 1] > 0.99, "the features differ"
    )
    report(f"Embedding {len(pictures)} pictures", timings)


if __name__ == "__main__":
    main()
