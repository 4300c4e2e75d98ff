"""Pick out what the report shows of one autoencoder.

A stage cannot depend on a list of files, so these meet in one folder for each data set.
"""

from sae_fknn.spec.vote import VoteSettings
from sae_fknn.storage import load_bundle
from study import paths
from study.predictions import load_predictions
from study.reporting.exhibit import save_exhibit
from study.reporting.selection import select_exhibit
from study.running import read_fingerprint, run_stage
from study.training import load_trained


def main(name: str, dataset: str) -> None:
    order, trained = read_fingerprint("exhibit", name), load_trained(paths.network(name))
    exhibit = select_exhibit(
        trained.dataset,
        trained.network,
        load_bundle(paths.codes(name)).arrays["codes"],
        load_predictions(paths.votes(dataset, name)),
        VoteSettings(**order["vote"]),
        order["shaped_by"],
        trained.logs,
    )
    save_exhibit(paths.exhibit(dataset, name), exhibit)


if __name__ == "__main__":
    run_stage(main)
