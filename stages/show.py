"""Print what is built of some data sets' tables: `python -m stages.show digits table3`. Not a stage."""

from sae_fknn.errors import UserError
from study import paths
from study.comparison import p_text
from study.params import read_params
from study.running import run_stage
from study.text_files import read_csv


def main(*names: str) -> None:
    tables = {dataset: entry["table"] for dataset, entry in read_params()["datasets"].items()}
    known = {dataset: dataset for dataset in tables} | {table: dataset for dataset, table in tables.items()}
    for name in names or tables:
        if name not in known:
            raise UserError(f"There is no table or data set {name}. Use one of {', '.join(known)}.")
        dataset = known[name]
        files = [path.with_suffix(".csv") for path in (paths.metrics(tables[dataset]), paths.beyond(dataset))]
        if lines := [line for path in files if path.exists() for line in read_csv(path)]:
            _print(dataset if dataset == tables[dataset] else f"{dataset} ({tables[dataset]})", lines)
        elif names:
            raise UserError(f"{name} is not built yet. Run dvc repro table@{dataset}.")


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
