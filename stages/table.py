"""Write a data set's table: metrics for DVC, and a CSV file with intervals and tests."""

from study import paths
from study.rows import absent_rows, headline, paper_rows, write_table
from study.running import read_fingerprint, run_stage


def main(name: str, table: str) -> None:
    baselines = read_fingerprint("table", name)["baselines"]
    rows = paper_rows(name, baselines)
    lines = write_table(paths.metrics(table), rows, rows["sae_fknn"])
    for row, reason in absent_rows(name, baselines).items():
        print(f"{row} is left out: {reason}.")
    print(f"{headline(lines[0])}. `python -m stages.show {name}` prints every row.")


if __name__ == "__main__":
    run_stage(main)
