"""What `fit`, `add` and `evaluate` print: for people, or as JSON."""

import json
from collections.abc import Mapping
from typing import Any

_MOST_CLASSES = 30


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result))


def print_fit(result: Mapping[str, Any]) -> None:
    print("Label:", "not a column" if result["label"] is None else f"the column {result['label']!r}")
    print("Classes:", ", ".join(f"{_shown(name)} ({count:,})" for name, count in result["classes"].items()))
    parts = {**result["rows"], "unlabelled": result["unlabelled"]}
    print("Rows:", ", ".join(f"{count:,} {part}" for part, count in parts.items() if count))
    print(f"Network: {'-'.join(map(str, result['network']))}, fine-tuned for up to {result['epochs']} epochs")
    if changes := result["augment"]:
        print(
            "Augmentation:", ",".join(key if by is True else f"{key}={by:g}" for key, by in changes.items())
        )
    print(f"Vote: k={result['k']}, p={result['p']:g}")
    if result["method"] is None:
        print("No error was measured, since --test is 0.")
        return
    print(f"\n{result['method'].capitalize()} error:")
    print(f"  fuzzy kNN on the codes      {_error(result)}")
    print(f"  crisp kNN on the raw input  {result['raw_knn_error_pct']:.2f}%")
    print(f"  always the largest class    {result['largest_class_error_pct']:.2f}%")
    _print_details(result)
    if columns := result["columns"]:
        listed = ", ".join(f"{_shown(column['column'])} (+{column['brier_rise']:.3f})" for column in columns)
        print(f"Columns that matter most (rise in Brier score when shuffled): {listed}")


def print_additions(before: Mapping[Any, int], after: Mapping[Any, int]) -> None:
    """Of the number of examples in each class."""
    added = [
        f"{_shown(name)} ({size - before.get(name, 0):,}{'' if name in before else ', a new class'})"
        for name, size in after.items()
        if size > before.get(name, 0)
    ]
    print("Added:", ", ".join(added) or "nothing")


def print_evaluation(result: Mapping[str, Any]) -> None:
    print(f"Error: {_error(result)}")
    print(f"Error of always answering the largest class: {result['largest_class_error_pct']:.2f}%")
    _print_details(result)


def _error(result: Mapping[str, Any]) -> str:
    return "{error_pct:.2f}% ({errors:,} of {n_test:,} rows), 95% interval {0:.2f} to {1:.2f}".format(
        *result["interval_pct"], **result
    )


def _print_details(result: Mapping[str, Any]) -> None:
    print(f"Balanced error (the mean over classes): {result['balanced_error_pct']:.2f}%\n")
    print("Surest answers  Membership  Rows kept    Error")
    for line in result["surest"]:
        print("{share_pct:13}%    ≥ {membership:.4f}  {kept_pct:8.1f}%  {error_pct:6.2f}%".format(**line))
    print()
    lines = result["per_class"]
    if len(lines) > _MOST_CLASSES:
        print(f"The {_MOST_CLASSES} classes of lowest recall; --json has all {len(lines):,}.")
        lines = sorted(lines, key=lambda line: (not line["n_test"], line["recall_pct"]))[:_MOST_CLASSES]
    width = max(len("Class"), *(len(_shown(line["class"])) for line in lines))
    print(f"{'Class':{width}}     Rows  Recall  Precision")
    for line in lines:
        recall, precision = (
            "-" if line[key] is None else f"{line[key]:.1f}%" for key in ("recall_pct", "precision_pct")
        )
        print(f"{_shown(line['class']):{width}}  {line['n_test']:7,}  {recall:>6}  {precision:>9}")
    if pairs := result["confusions"]:
        listed = (
            f"{_shown(pair['actual'])} taken for {_shown(pair['predicted'])} ({pair['count']:,})"
            for pair in pairs
        )
        print("\nWorst confusions:", ", ".join(listed))


def _shown(name: Any) -> str:
    """A name with control characters is quoted, so that it cannot steer the terminal."""
    return str(name) if str(name).isprintable() else repr(name)
