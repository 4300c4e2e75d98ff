"""Write the rows of every autoencoder but the paper's."""

from stages import paths
from stages.rows import beyond_rows, n_features, print_comparison
from stages.wiring import read_params, run_stage, write_json
from study.comparison import compare, metrics_row
from study.predictions import load_predictions


def main() -> None:
    params = read_params()
    metrics = {}
    for name in params["datasets"]:
        if rows := beyond_rows(params, name):
            metrics[name] = {
                row: metrics_row(predictions, n_features(name)) for row, predictions in rows.items()
            }
            print_comparison(name, compare(rows, load_predictions(paths.votes(name, name, "fknn"))))
    write_json(paths.metrics("beyond"), metrics)


if __name__ == "__main__":
    run_stage(main)
