import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def metrics(name):
    return json.loads((ROOT / "metrics" / f"{name}.json").read_bytes())


@pytest.mark.parametrize(("dataset", "table", "column"), [("mnist", "table3", 0), ("cifar10", "table4", 1)])
def test_the_readmes_figures_are_the_metrics(dataset, table, column):
    measured = metrics(table) | metrics(f"beyond/{dataset}")
    lines = re.findall(r"^\| `(\w+)` \|[^|]+\|([^|]*)\|([^|]*)\|$", README, re.MULTILINE)
    shown = {
        (row, figures[column].partition("(")[0].strip(" *"))
        for row, *figures in lines
        if figures[column].strip()
    }
    assert shown == {(row, f"{figures['error_pct']:.2f}") for row, figures in measured.items()}


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
