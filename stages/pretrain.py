"""Train one RBM on top of the stack that its `input` names."""

from sae_fknn.network.pretraining import add_layer
from sae_fknn.spec.layers import RbmSettings
from stages import paths
from stages.training import load_base, resumable_run, save_curve, save_stack
from stages.wiring import read_params, run_stage, settings_in


def main(name: str) -> None:
    params = read_params()
    settings = RbmSettings.parse(*settings_in(params, "rbms", name))
    base = load_base(params["rbms"][name]["input"])
    with resumable_run(params, "rbms", name, base) as run:
        stack, log = add_layer(base.stack, base.fit_inputs(), base.dataset.schema.image_shape, settings, run)
        save_stack(name, stack, base)
        save_curve(paths.plot("pretrain", name), log, ["epoch", "reconstruction_error"])


if __name__ == "__main__":
    run_stage(main)
