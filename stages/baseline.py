"""Run one of the classifiers that the method is compared with."""

from importlib import import_module

from study import paths
from study.baseline import write_row
from study.prepared import load_prepared
from study.running import read_fingerprint, run_stage


def main(name: str, row: str) -> None:
    order = read_fingerprint("baseline", f"{name}-{row}")
    baseline = import_module(f"study.baselines.{row}").BASELINE
    write_row(paths.baseline(name, row), baseline, order, load_prepared(name)[0].without_inferred())


if __name__ == "__main__":
    run_stage(main)
