"""Train a stack as one network."""

from sae_fknn.spec.finetune import FinetuneSettings
from study import paths
from study.finetuning import finetune_on
from study.params import read_params, settings_in
from study.running import run_stage
from study.training import load_base, resumable_run, save_curve, save_trained


def main(name: str) -> None:
    params = read_params()
    settings = FinetuneSettings.parse(*settings_in(params, "autoencoders", name))
    base = load_base(params, params["autoencoders"][name]["top"])
    with resumable_run(params, "finetune", name, base) as run:
        result = finetune_on(base, settings, run)
        save_trained(paths.network(name), result.network, base, name, result.log)
        save_curve(paths.plot("finetune", name), result.log, ["epoch", "loss"])


if __name__ == "__main__":
    run_stage(main)
