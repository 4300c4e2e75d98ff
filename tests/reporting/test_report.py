import html
import re
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from study.comparison import compare
from study.reporting import markdown
from study.reporting.canvas import drawable_names
from study.reporting.code_map import plane_of
from study.reporting.exhibit import load_exhibit, save_exhibit
from study.reporting.plot_data import confusion_rows
from study.reporting.tables import results_table
from tests.reporting.studies import AWKWARD_NAMES, study, with_errors

# matplotlib only warns of a missing letter or a collapsed layout.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
CHARTS = {"reduction", "codes", "confusion", "votes"}


def drawn(report):
    """The page, and the pictures that it shows, which must be just those on disk."""
    page = report.draw()
    shown = set(re.findall(r"\]\((.+)\.png\)", page))
    assert shown == {path.stem for path in report.folder.iterdir()}
    return page, shown


def test_a_full_report_is_the_same_twice_and_holds_no_tags(tmp_path):
    report = study(tmp_path / "first", AWKWARD_NAMES, (60, 10, 35), shape=(3, 4, 5), unseen=2)
    paper, good = report.exhibits["sae_fknn"], report.rows["sae_fknn"]
    rows = {
        "lucky_fknn": replace(good, test=good.test_truth, val=good.val_truth + 1),
        "chosen_fknn": replace(good, val=good.val_truth),
    }
    exhibits = report.exhibits | dict.fromkeys(
        rows, replace(paper, front="patch", layers=["p"], curves=[{}, {}])
    )
    report = replace(report, dataset="mnist", rows=report.rows | rows, exhibits=exhibits)
    page, shown = drawn(report)
    pictures = {"samples", "mistakes", "reconstructions", "filters_sae_fknn", "patch_filters_p", "learning"}
    assert shown == CHARTS | pictures
    assert "`chosen_fknn` is best on validation" in page
    assert "LeCun" not in page.partition("## Published by others")[0]
    assert "| class \\#6 | 고양이 |" in page

    save_exhibit(tmp_path / "exhibit", paper)
    stored = exhibits | {"sae_fknn": load_exhibit(tmp_path / "exhibit")}
    assert replace(report, folder=tmp_path / "second", exhibits=stored).draw() == page
    for path in report.folder.iterdir():
        assert path.read_bytes() == (tmp_path / "second" / path.name).read_bytes()
        with Image.open(path) as image:
            assert not image.info


def test_a_plain_table_of_many_classes_lists_its_mistakes(tmp_path):
    page, shown = drawn(study(tmp_path, [f"kind {i}" for i in range(100)], (200, 20, 100), width=2, k=20))
    assert shown == CHARTS | {"learning"}
    assert "| Test row | Actual | Predicted |" in page
    assert "claims" not in page and "Published" not in page


def test_few_rows_without_mistakes_training_or_decoder(tmp_path):
    report = study(
        tmp_path, [0, 1], (4, 1, 1), shape=(1, 2, 2), width=1, noise=0.001, decoder=False, epochs=0, k=1
    )
    page, shown = drawn(report)
    assert shown == CHARTS | {"samples", "filters_sae_fknn"}
    for remark in ("No test row was misclassified", "it has no decoder", "No training had"):
        assert remark in page


@pytest.mark.parametrize(
    "knn",
    [{"k": 5}, {"k": 30, "p": 3.0}, {"soft_labels": 8}, {"distance_floor": 50}, {"class_weight": {"a": 9}}],
)
def test_shown_memberships_are_those_of_the_vote(tmp_path, knn):
    report = study(tmp_path, list("abc"), (60, 10, 60), noise=3, **knn)
    exhibit, predictions = report.exhibits["sae_fknn"], report.rows["sae_fknn"]
    answers = exhibit.mistake_memberships.argmax(axis=1)
    assert answers.tolist() == predictions.test[exhibit.mistake_rows].tolist()
    assert len(answers) == 6 and (answers != predictions.test_truth[exhibit.mistake_rows]).all()


def test_the_table_says_what_shaped_each_row(tmp_path):
    exhibit = study(tmp_path, [0, 1]).exhibits["sae_fknn"]
    rows = {row: with_errors(20) for row in ("sae_fknn", "sae_knn", "pretrained_fknn", "mlp")}
    baselines = {"pretrained_fknn": ("", []), "mlp": ("", ["labels"])}
    lines = results_table(compare(rows, rows["sae_fknn"]), {"sae_fknn": exhibit}, baselines).splitlines()[2:]
    assert [line.split("|")[-2].strip() for line in lines] == ["labels", "labels", "neither", "labels"]
    assert "| **10.00** | 6.57 to 14.94 | 0.00 | tie (p = 1) | 3 |" in lines[1]


@pytest.mark.parametrize("rows", [1, 2, 40])
def test_a_map_of_identical_codes_is_finite(rows):
    points, _ = plane_of(np.ones((rows, 5), np.float32))
    assert points.shape == (rows, 2) and np.isfinite(points).all()


@pytest.mark.parametrize("text", [*AWKWARD_NAMES, "[a](b)", "*a*", "`a`", "a\\", "&amp;", "$a|`b$", "$\\|"])
def test_text_stays_text_in_a_markdown_table(text):
    page = MarkdownIt().enable("table").render(markdown.table(["a", "b"], [[markdown.escaped(text), "end"]]))
    cell, end = re.findall("<td>(.*)</td>", page)
    cell = re.sub("</?code>", "", cell)
    assert "<" not in cell and (html.unescape(cell), end) == (text, "end")


def test_names_that_would_look_alike_or_not_be_drawn_become_numbers():
    names = ["$x$", "고양이", "the same long start 1", "the same long start 2", "another long name"]
    assert drawable_names(names) == ["$x$", "class #2", "class #3", "class #4", "another long …"]


def test_confusion_counts_are_sparse_and_hold_no_formula_or_closing_tag():
    rows = confusion_rows(with_errors(7), ["=1+1", -1, "</script>"])
    assert [tuple(row.values()) for row in rows[:3]] == [
        ("'=1+1", "'=1+1", 193),
        ("'=1+1", "-1", 7),
        ("-1", "-1", 0),
    ]
    assert len(rows) == 4 and "</" not in rows[3]["actual"]


def test_the_vote_curve_passes_through_the_table(tmp_path):
    report = study(tmp_path, list("abc"), (60, 40, 10), k=6, p=1.7, crisp_k=8)
    curve = {(row["k"], row["vote"]): row["val_error_pct"] for row in report.votes}
    fuzzy, crisp = compare(report.rows, report.rows["sae_fknn"])
    assert (curve[6, "p = 1.7"], curve[8, "crisp"]) == (fuzzy["val_error_pct"], crisp["val_error_pct"])
