"""Print what is built of some data sets' tables: `python -m stages.show digits table3`. Not a stage."""

from pathlib import Path

from sae_fknn.errors import UserError
from study import paths
from study.comparison import p_text
from study.params import beyond_autoencoders, read_params
from study.running import run_stage
from study.text_files import read_csv


def main(*names: str) -> None:
    params = read_params()
    tables = {dataset: entry["table"] for dataset, entry in params["datasets"].items()}
    known = {dataset: dataset for dataset in tables} | {table: dataset for dataset, table in tables.items()}
    for name in names or tables:
        if name not in known:
            raise UserError(f"There is no table or data set {name}. Use one of {', '.join(known)}.")
        dataset, further = known[name], beyond_autoencoders(params, known[name])
        beyond = [line for line in _lines_of(paths.beyond(dataset)) if line["row"] in further]
        if lines := _lines_of(paths.metrics(tables[dataset])) + beyond:
            _print(dataset if dataset == tables[dataset] else f"{dataset} ({tables[dataset]})", lines)
        elif names:
            raise UserError(f"{name} is not built yet. Run dvc repro table@{dataset}.")


def _lines_of(metrics: Path) -> list[dict[str, str]]:
    path = metrics.with_suffix(".csv")
    return read_csv(path) if path.exists() else []


def _print(title: str, lines: list[dict[str, str]]) -> None:
    width = max(len(line["row"]) for line in lines)
    print(f"\n{title}: error in %\n{'':{width}}  validation    test   95% interval  against sae_fknn")
    for line in lines:
        val, test, low, high, p = (
            float(line[key]) for key in ("val_error_pct", "error_pct", "low_pct", "high_pct", "mcnemar_p")
        )
        verdict = line["against_sae_fknn"] and f"  {line['against_sae_fknn']} ({p_text(p)})"
        print(f"{line['row']:{width}}  {val:10.2f}  {test:6.2f}  {low:5.2f} - {high:5.2f}{verdict}")
    print()


if __name__ == "__main__":
    run_stage(main)
