"""Write a data set's table: metrics for DVC, and a CSV file with intervals and tests."""

from stages import paths
from stages.rows import n_features, paper_rows, print_comparison
from stages.wiring import run_stage, write_csv, write_json
from study.comparison import compare, metrics_row


def main(name: str, table: str) -> None:
    rows = paper_rows(name)
    width = n_features(name)
    write_json(
        paths.metrics(table), {row: metrics_row(predictions, width) for row, predictions in rows.items()}
    )
    comparison = compare(rows, rows["sae_fknn"])
    write_csv(paths.metrics(table).with_suffix(".csv"), comparison)
    print_comparison(name, comparison)


if __name__ == "__main__":
    run_stage(main)
