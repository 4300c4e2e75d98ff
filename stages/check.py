"""Check all of params.yaml before anything runs, and write each stage's fingerprint."""

from pathlib import Path

from study import paths
from study.graph.checks import check_params
from study.graph.code import Code
from study.graph.fingerprints import orders, registered_baselines
from study.graph.leftovers import remove_leftovers
from study.params import read_params
from study.running import run_stage
from study.text_files import write_json


def main() -> None:
    params, code = read_params(), Code(Path())
    baselines = registered_baselines(code)
    check_params(params, baselines)
    written = []
    for order in orders(params, baselines):
        written.append(paths.fingerprint(order.stage, order.key))
        write_json(written[-1], order.fingerprint(code))
    remove_leftovers(params, written)


if __name__ == "__main__":
    run_stage(main)
