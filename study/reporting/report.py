"""One data set's report. Each section draws its pictures and yields its paragraphs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from study.comparison import compare
from study.predictions import Predictions
from study.reporting import charts, markdown, pictures, tables, verdicts
from study.reporting.canvas import drawable_names
from study.reporting.code_map import draw_code_maps
from study.reporting.exhibit import Exhibit
from study.reporting.plot_data import confusion_counts
from study.reporting.published import PUBLISHED, PUBLISHED_RECONSTRUCTION

_METHOD = "sae_fknn"
_TITLES = {"mnist": "MNIST", "cifar10": "CIFAR-10"}
_PAPER_FIGURES = {"mnist": {"samples": 4, "widths": 5}, "cifar10": {"samples": 6, "widths": 7}}


@dataclass(frozen=True)
class Report:
    dataset: str
    folder: Path
    rows: Mapping[str, Predictions]
    exhibits: Mapping[str, Exhibit]  # of sae_fknn, and of each row beyond the paper
    votes: Sequence[Mapping[str, Any]]  # validation error against k and p
    widths: Sequence[Mapping[str, Any]]  # error against the code's width
    label_draws: Sequence[Mapping[str, Any]]  # errors with few labels
    baselines: tables.Described
    absent: Mapping[str, str]  # why each baseline was left out

    def draw(self) -> str:
        """Draw the pictures into `folder`, and return the page that shows them."""
        sections = (
            self._introduction, self._results, self._claims, self._published, self._few_labels,
            self._samples, self._codes, self._mistakes, self._voting, self._reconstructions, self._filters,
            self._learning,
        )  # fmt: skip
        return "\n\n".join(paragraph for section in sections for paragraph in section()) + "\n"

    @property
    def _paper(self) -> Exhibit:
        return self.exhibits[_METHOD]

    @cached_property
    def _lines(self) -> list[dict[str, Any]]:
        return compare(self.rows, self.rows[_METHOD])

    @cached_property
    def _beyond(self) -> dict[str, dict[str, Any]]:
        return {line["row"]: line for line in self._lines if _METHOD != line["row"] in self.exhibits}

    @cached_property
    def _fuzzy_beyond(self) -> list[str]:
        return [row for row in self._beyond if row.endswith("_fknn")]

    @cached_property
    def _best_beyond(self) -> list[str]:
        return sorted(self._fuzzy_beyond, key=lambda row: self._beyond[row]["val_error_pct"])[:1]

    @cached_property
    def _names(self) -> list[str]:
        return drawable_names(self._paper.classes)

    @property
    def _n_classes(self) -> int:
        return self._paper.mistake_memberships.shape[1]

    def _file(self, picture: str) -> Path:
        return self.folder / f"{picture}.png"

    def _show(self, picture: str, caption: str) -> str:
        if number := _PAPER_FIGURES.get(self.dataset, {}).get(picture):
            caption += f" This is our counterpart of the paper's Figure {number}."
        return f"{caption}\n\n![{picture.replace('_', ' ')}]({picture}.png)"

    def _introduction(self) -> Iterator[str]:
        paper, (n_fit, n_val, n_test) = self._paper, self._paper.sizes
        error = {line["row"]: line["error_pct"] for line in self._lines}
        yield f"# {markdown.escaped(_TITLES.get(self.dataset, self.dataset))}"
        yield (
            f"The paper's method, a stacked autoencoder ({tables.architecture(paper)}) with fuzzy kNN "
            f"(k = {paper.k}, p = {paper.p:g}) on its codes, misclassifies **{error[_METHOD]:.2f}%** "
            "of the test rows."
        ) + "".join(
            f" Beyond the paper, `{row}` is best on validation, and misclassifies **{error[row]:.2f}%**."
            for row in self._best_beyond
        )
        yield (
            f"The data has {self._n_classes:,} classes and {paper.n_features:,} values in a row, "
            f"with {n_fit:,} rows for fitting, {n_val:,} for validation and {n_test:,} for testing. "
            f"`dvc repro report@{self.dataset}` writes this page."
        )
        if paper.n_inferred:
            yield (
                f"Only {n_fit + n_val - paper.n_inferred:,} training rows have a given label. The baselines "
                f"see just those, and the networks also {paper.n_inferred:,} rows with inferred labels."
            )

    def _results(self) -> Iterator[str]:
        yield "## Measured results"
        yield tables.results_table(
            [line for line in self._lines if line["row"] not in self._beyond], self.exhibits, self.baselines
        )
        yield from (f"`{row}` is left out: {reason}." for row, reason in self.absent.items())
        yield (
            "Intervals are Wilson's. *Better*, *tie* and *worse* describe the row, by McNemar's exact test "
            "at the 5% level. Both cover the choice of test rows, and not the seed. Reconstruction error "
            "is squared error, summed over a test row and averaged. The last column says whether labels, "
            "augmentation or mirrored views shaped the features; every classifier then uses the labels."
        )
        if self._beyond:
            yield "### Beyond the paper"
            yield "The same classifiers, on codes that are trained in other ways."
            yield tables.results_table(list(self._beyond.values()), self.exhibits, {})
        yield "### Error against dimension reduction"
        if len(self.widths) > 1:
            charts.draw_widths(self._file("widths"), self.widths, self._paper.n_features)
            yield self._show(
                "widths",
                "Fuzzy kNN on codes of several widths. Each autoencoder has its own top RBM and fine-tuning, "
                "and each point its own k and p, chosen on the validation rows.",
            )
        drawn = [line for line in self._lines if not line["row"].endswith("_linear")]
        charts.draw_reduction(self._file("reduction"), drawn, self._beyond)
        yield self._show("reduction", "The rows' test errors, with their 95% intervals.")
        yield "### What does the fuzzy vote add?"
        yield "Each vote has its own k. The counts are of test rows."
        yield verdicts.voting_table(self.rows)

    def _claims(self) -> Iterator[str]:
        if claims := verdicts.CLAIMS.get(self.dataset):
            yield "## The paper's claims"
            yield (
                "Our copy of the paper lacks its tables, so we know neither its numbers nor its classifiers. "
                "A verdict counts our own comparators against `sae_fknn`, at the 5% level. "
                "We read *many* as more than half, and *the classifiers* as all of them."
            )
            yield verdicts.claims_table(claims, self.rows)

    def _published(self) -> Iterator[str]:
        if figures := PUBLISHED.get(self.dataset):
            yield "## Published by others"
            yield "These figures were **not measured here**, and none is a result of the paper."
            yield markdown.table(["Classifier", "Test error %", "Source"], figures, right=(1,))
        if remark := PUBLISHED_RECONSTRUCTION.get(self.dataset):
            yield remark

    def _few_labels(self) -> Iterator[str]:
        if not self.label_draws:
            return
        yield "## Few labels"
        charts.draw_label_curve(self._file("labels"), self.label_draws)
        yield self._show(
            "labels",
            "Test error when all other training labels are hidden. The red curve is `sae-fknn fit` with its "
            "defaults. The peers take the scaled input, and the best of three settings on the test rows; "
            "label spreading also has those rows in its graph. Each dot is one draw of the labels.",
        )
        yield tables.label_curve_table(self.label_draws)

    def _samples(self) -> Iterator[str]:
        if (samples := self._paper.samples) is not None:
            yield "## Samples"
            pictures.draw_lines(self._file("samples"), list(samples), self._names[: len(samples)])
            which = "each class" if len(samples) == self._n_classes else f"the first {len(samples)} classes"
            yield self._show("samples", f"The first rows of {which}.")
        renamed = [
            (markdown.escaped(drawn), markdown.escaped(name))
            for drawn, name in zip(self._names, self._paper.classes, strict=True)
            if drawn != name
        ]
        if renamed:
            yield "## Class names"
            yield "These names are too long for the pictures, or have letters that their font lacks."
            yield markdown.table(["In pictures", "Class"], renamed)

    def _codes(self) -> Iterator[str]:
        yield "## A map of the codes"
        mapped = {row: self.exhibits[row] for row in (_METHOD, *self._best_beyond)}
        draw_code_maps(self._file("codes"), mapped, self._names)
        yield self._show(
            "codes", f"The codes of {len(self._paper.map_labels):,} test rows, coloured by class."
        )

    def _mistakes(self) -> Iterator[str]:
        paper, predictions = self._paper, self.rows[_METHOD]
        yield "## Mistakes"
        charts.draw_confusion(
            self._file("confusion"), confusion_counts(predictions, len(self._names)), self._names
        )
        yield self._show("confusion", "The test rows, by their class and the answer of `sae_fknn`.")
        if not len(paper.mistake_rows):
            yield "No test row was misclassified."
            return
        errors = (predictions.test != predictions.test_truth).sum()
        caption = (
            f"Misclassified rows ({len(paper.mistake_rows)} of {errors:,}), each with its nearest neighbours "
            f"({paper.neighbor_labels.shape[1]} of {paper.k}), their weights, and its largest memberships."
        )
        if paper.mistake_pictures is None:
            yield from (caption, tables.mistakes_table(paper, predictions))
        else:
            pictures.draw_mistakes(
                self._file("mistakes"), paper.mistake_pictures, paper, predictions, self._names
            )
            yield self._show("mistakes", f"{caption} Green is the actual class, and red the answer.")

    def _voting(self) -> Iterator[str]:
        yield "## Choosing k and p"
        charts.draw_votes(self._file("votes"), self.votes, self._paper.k, self._paper.p)
        yield self._show(
            "votes",
            "Validation error on the paper's codes, from one search, without soft labels or feature weights. "
            "A p near 1 trusts the nearest neighbour, and a large p weighs all k alike.",
        )

    def _reconstructions(self) -> Iterator[str]:
        paper = self._paper
        if paper.samples is None:
            return
        yield "## Reconstructions"
        if paper.reconstructions is None:
            reason = f"its {paper.front} layer cannot be undone" if paper.front else "it has no decoder"
            yield f"This model cannot give pictures back, because {reason}."
            return
        pictures.draw_lines(
            self._file("reconstructions"), list(paper.reconstructions), ["Original", "Autoencoder", "PCA"]
        )
        yield self._show(
            "reconstructions",
            f"Test rows, rebuilt from a code of width {paper.outline[-1]}. "
            "For this picture alone, PCA is fitted on a sample of the rows.",
        )

    def _filters(self) -> Iterator[str]:
        # Models that share a frozen layer have the same filters.
        sharing: dict[str, list[str]] = {}
        for row in (_METHOD, *self._fuzzy_beyond):
            exhibit = self.exhibits[row]
            if exhibit.filters is not None and (exhibit.front or row in (_METHOD, *self._best_beyond)):
                picture = (
                    f"{exhibit.front}_filters_{exhibit.layers[0]}" if exhibit.front else f"filters_{row}"
                )
                sharing.setdefault(picture, []).append(row)
        if sharing:
            yield "## First-layer filters"
            yield "The weights of the first units, each on a scale of its own, with zero as mid-grey."
        for picture, rows in sharing.items():
            exhibit = self.exhibits[rows[0]]
            assert exhibit.filters is not None
            pictures.draw_filters(self._file(picture), exhibit.filters)
            when = "" if exhibit.front else ", after fine-tuning"
            yield self._show(picture, f"The {exhibit.kinds[0]} layer of {markdown.code_list(rows)}{when}:")

    def _learning(self) -> Iterator[str]:
        yield "## Learning curves"
        curves = {
            title: curve
            for row in (_METHOD, *self._fuzzy_beyond)
            for title, curve in zip(
                [*(f"RBM {name}" for name in self.exhibits[row].layers), row],
                self.exhibits[row].curves,
                strict=True,
            )
            if len(curve.get("epoch", ())) > 1
        }
        if not curves:
            yield "No training had more than one epoch."
            return
        charts.draw_learning(self._file("learning"), curves)
        yield self._show(
            "learning", "Pretraining in blue and fine-tuning in orange. One epoch makes no curve."
        )
