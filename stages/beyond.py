"""Write the table of a data set's autoencoders other than the paper's."""

from study import paths
from study.predictions import load_predictions
from study.rows import beyond_rows, headline, write_table
from study.running import read_fingerprint, run_stage


def main(name: str) -> None:
    rows = beyond_rows(name, read_fingerprint("beyond", name)["beyond"])
    for line in write_table(paths.beyond(name), rows, load_predictions(paths.votes(name, name))):
        print(headline(line))


if __name__ == "__main__":
    run_stage(main)
