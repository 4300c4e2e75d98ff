"""Write the confusion counts, and validation error against k and p, for `dvc plots`."""

from sae_fknn.spec.vote import KnnSettings
from stages import paths
from stages.encoded import load_encoded
from stages.wiring import read_params, run_stage, settings_in, write_csv
from study.predictions import load_predictions
from study.reporting.plot_data import confusion_rows, vote_rows


def main(name: str) -> None:
    settings = KnnSettings.parse(*settings_in(read_params(), "knn", name))
    dataset, neighbors, _ = load_encoded(paths.codes(name))
    predictions = load_predictions(paths.votes(name, name, "fknn"))
    write_csv(paths.plot("confusion", name), confusion_rows(predictions, dataset.classes))
    write_csv(paths.plot("votes", name), vote_rows(dataset, neighbors, settings))


if __name__ == "__main__":
    run_stage(main)
