"""Take the fuzzy and the crisp vote on an autoencoder's codes, and write its model file."""

from dataclasses import replace

from sae_fknn.model.file import Model, save_model
from sae_fknn.model.sketches import Sketches
from sae_fknn.scores import error_figures
from sae_fknn.spec.data import DataSettings, ReadOptions
from sae_fknn.storage import load_bundle
from study import paths
from study.encoded import load_encoded
from study.params import read_params, settings_in
from study.predictions import load_predictions, save_predictions
from study.running import run_stage
from study.specs import knn_of, spec_of
from study.split_votes import vote_split


def main(name: str) -> None:
    params = read_params()
    dataset_name = params["autoencoders"][name]["dataset"]
    dataset, coded, polls, errors = load_encoded(paths.codes(name))
    fuzzy, crisp = vote_split(coded, knn_of(params, name), polls)
    # Beyond the paper the crisp vote has no row of its own, and shows only in these columns.
    crisp_error = error_figures(crisp.test, crisp.test_truth)["error_pct"]
    fuzzy = fuzzy.noting(**errors, crisp_k=crisp.extras["k"], crisp_error_pct=crisp_error)
    head = load_predictions(paths.codes(name, "head"))
    for vote, predictions in (("fknn", fuzzy), ("knn", crisp), ("head", head)):
        path = paths.votes(dataset_name, name, vote)
        save_predictions(path, predictions.noting(n_inputs=dataset.scaling.n_inputs))

    data_settings = DataSettings.parse(*settings_in(params, "datasets", dataset_name))
    read_options = data_settings.model_dump(
        mode="json", include=set(ReadOptions.model_fields), exclude_defaults=True
    )
    arrays, meta, _ = load_bundle(paths.network(name))
    network, k, p = (arrays, meta["network"]), int(fuzzy.extras["k"]), fuzzy.extras["p"]
    codes = coded.values[dataset.split.train]
    model = Model.of(network, dataset, codes, spec_of(params, name), k, p, read_options)
    save_model(paths.model(name), replace(model, sketches=Sketches.of(dataset, params["seed"])))


if __name__ == "__main__":
    run_stage(main)
