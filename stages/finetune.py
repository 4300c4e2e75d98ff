"""Unroll a stack and train the whole network."""

import torch

from sae_fknn.network.finetuning import finetune
from sae_fknn.spec.finetune import FinetuneSettings
from sae_fknn.storage import save_bundle
from stages import paths
from stages.training import load_base, resumable_run, save_curve
from stages.wiring import read_params, run_stage, settings_in


def main(name: str) -> None:
    params = read_params()
    settings = FinetuneSettings.parse(*settings_in(params, "autoencoders", name))
    base = load_base(params["autoencoders"][name]["top"])
    dataset = base.dataset
    with resumable_run(params, "autoencoders", name, base) as run:
        network, log = finetune(
            base.stack,
            base.fit_inputs(),
            settings,
            run,
            labels=dataset.labels[dataset.split.fit],
            image_shape=dataset.schema.image_shape,
            validation=torch.from_numpy(dataset.inputs(dataset.split.val)),
            error_factor=dataset.scaling.error_factor,
        )
        save_bundle(paths.network(name), *network.to_storage())
        save_curve(paths.plot("finetune", name), log, ["epoch", "loss"])


if __name__ == "__main__":
    run_stage(main)
