"""Write error against the number of labels, if the data set has `label_counts`."""

from importlib import import_module

from study import paths
from study.running import read_fingerprint, run_stage
from study.text_files import write_csv

_COLUMNS = ["labels_per_class", "error_pct", "raw_knn_error_pct", "label_spreading_error_pct"]


def main(name: str) -> None:
    order = read_fingerprint("labels", name)
    rows = [row for step in order["steps"] for row in import_module(f"study.steps.{step}").rows(name, order)]
    write_csv(paths.plot("labels", name), rows, _COLUMNS)


if __name__ == "__main__":
    run_stage(main)
