"""Write the confusion counts, and validation error against k and p, for `dvc plots`."""

from study import paths
from study.encoded import load_encoded
from study.predictions import load_predictions
from study.reporting.plot_data import class_names, confusion_rows, vote_rows
from study.running import run_stage
from study.text_files import write_csv


def main(name: str) -> None:
    encoded = load_encoded(paths.codes(name))
    fuzzy, crisp = (load_predictions(paths.votes(name, name, vote)) for vote in ("fknn", "knn"))
    write_csv(paths.plot("confusion", name), confusion_rows(fuzzy, class_names(encoded.dataset)))
    write_csv(paths.plot("votes", name), vote_rows(encoded.dataset, encoded.polls, fuzzy, crisp))


if __name__ == "__main__":
    run_stage(main)
