"""Write the confusion counts, and validation error against k and p, for `dvc plots`."""

from sae_fknn.spec.vote import VoteSettings
from study import paths
from study.encoded import load_encoded
from study.predictions import load_predictions
from study.reporting.plot_data import class_names, confusion_rows, vote_rows
from study.running import read_fingerprint, run_stage
from study.text_files import write_csv


def main(name: str) -> None:
    dataset, _, polls, _ = load_encoded(paths.codes(name))
    vote, fuzzy = (
        VoteSettings(**read_fingerprint("curves", name)["vote"]),
        load_predictions(paths.votes(name, name)),
    )
    write_csv(paths.plot("confusion", name), confusion_rows(fuzzy, class_names(dataset)))
    write_csv(paths.plot("votes", name), vote_rows(dataset, polls, vote, fuzzy.extras))


if __name__ == "__main__":
    run_stage(main)
