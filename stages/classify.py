"""Take the fuzzy and the crisp vote on an autoencoder's codes, and write its model file."""

from dataclasses import replace

from sae_fknn.model.file import Model, save_model
from sae_fknn.spec.data import DataSettings, ReadOptions
from sae_fknn.spec.vote import KnnSettings
from sae_fknn.storage import load_bundle
from stages import paths
from stages.encoded import load_encoded
from stages.wiring import read_params, run_stage, settings_in, write_json
from study.predictions import save_predictions
from study.split_votes import vote_split


def main(name: str, dataset_name: str) -> None:
    params = read_params()
    settings = KnnSettings.parse(*settings_in(params, "knn", name))
    dataset, neighbors, extras = load_encoded(paths.codes(name))
    votes = vote_split(dataset.values, dataset.labels, dataset.split, settings, neighbors)
    save_predictions(paths.votes(dataset_name, name, "fknn"), replace(votes.fuzzy, extras=extras))
    save_predictions(paths.votes(dataset_name, name, "knn"), votes.crisp)
    write_json(paths.input_width(dataset_name, name), dataset.schema.n_features)

    data_settings = DataSettings.parse(*settings_in(params, "datasets", dataset_name))
    read_options = data_settings.model_dump(include=set(ReadOptions.model_fields), exclude_defaults=True)
    network = load_bundle(paths.network(name))[:2]
    model = Model.of(network, dataset, dataset.values[dataset.split.train], settings, read_options)
    save_model(paths.model(name), model)


if __name__ == "__main__":
    run_stage(main)
