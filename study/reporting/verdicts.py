"""What the measured rows say about the paper's claims, and about fuzzy voting."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from study.comparison import compare, p_text
from study.predictions import Predictions
from study.reporting import markdown

_ON_EVERY_PIXEL = ("raw_knn", "raw_fknn", "perceptron", "logistic", "mlp")
# `compare` speaks of the other row, and a claim speaks of the method.
_OUTCOMES = {"worse": "beats", "tie": "ties", "better": "loses"}


class Claim(NamedTuple):
    letter: str
    text: str
    comparators: tuple[str, ...]
    expected: str
    needs_all: bool  # otherwise, more than half


CLAIMS = {
    "mnist": (
        Claim("A", "It beats many classifiers that use every pixel", _ON_EVERY_PIXEL, "beats", False),
        Claim("B", "It loses to kNN with tangent distance", ("tangent_knn",), "loses", True),
    ),
    "cifar10": (
        Claim("C", "It loses to the classifiers that use every pixel", _ON_EVERY_PIXEL, "loses", True),
    ),
}


def outcomes(claim: Claim, rows: Mapping[str, Predictions]) -> dict[str, list[str]]:
    """The comparators that `sae_fknn` beats, ties and loses to."""
    found: dict[str, list[str]] = {outcome: [] for outcome in _OUTCOMES.values()}
    for line in compare({name: rows[name] for name in claim.comparators if name in rows}, rows["sae_fknn"]):
        found[_OUTCOMES[line["against_sae_fknn"]]].append(line["row"])
    return found


def verdict(claim: Claim, found: Mapping[str, list[str]]) -> str:
    total, agreeing = sum(map(len, found.values())), len(found[claim.expected])
    if not total:
        return "Not tested"
    if agreeing == total or (not claim.needs_all and 2 * agreeing > total):
        return "Holds"
    if agreeing:
        return f"Holds for only {agreeing} of {total}"
    return "Undecided" if len(found["ties"]) == total else "Does not hold"


def claims_table(claims: tuple[Claim, ...], rows: Mapping[str, Predictions]) -> str:
    lines = []
    for claim in claims:
        found = outcomes(claim, rows)
        counts = [f"{len(names)}: {markdown.code_list(names)}" if names else "0" for names in found.values()]
        lines.append([f"{claim.letter}. {claim.text}", f"**{verdict(claim, found)}**", *counts])
    return markdown.table(["Claim", "Verdict", "Beats", "Ties", "Loses to"], lines)


def voting_table(rows: Mapping[str, Predictions]) -> str:
    """Each fuzzy vote against the other classifiers of the same features."""
    answer = {"better": "Yes", "tie": "No clear difference", "worse": "No, it is worse"}
    lines = []
    for name, other in rows.items():
        features, _, classifier = name.rpartition("_")
        if classifier in ("knn", "linear", "softmax") and (fuzzy := rows.get(f"{features}_fknn")):
            (line,) = compare({"fuzzy": fuzzy}, other)
            errors = [np.count_nonzero(row.test != row.test_truth) for row in (fuzzy, other)]
            outcome = f"**{answer[line['against_sae_fknn']]}** ({p_text(line['mcnemar_p'])})"
            lines.append([f"`{features}_fknn`", f"`{name}`", *errors, outcome])
    return markdown.table(
        ["Fuzzy", "Other", "Fuzzy errors", "Other errors", "Is fuzzy better?"], lines, (2, 3)
    )
