"""Train one layer on top of the stack that its `input` names."""

from importlib import import_module

from sae_fknn.network.pretraining import add_layers
from sae_fknn.spec.layers import parse_layer
from study import paths
from study.params import read_params, settings_in
from study.running import run_stage
from study.training import load_base, resumable_run, save_curve, save_trained


def main(name: str) -> None:
    params = read_params()
    settings = parse_layer(*settings_in(params, "rbms", name))
    base = load_base(params, params["rbms"][name]["input"])
    with resumable_run(params, "pretrain", name, base) as run:
        if settings.embeds:
            base = import_module(f"study.steps.{settings.kind}").applied(params, name, base, settings, run)
            settings = settings.model_copy(update=base.dataset.backbone)
        inputs, shape = base.inputs(base.dataset.split.fit), base.dataset.image_shape
        network, log = add_layers(base.network, inputs, shape, {run.name: settings}, run)
        save_trained(paths.stack(name), network, base, name, log, with_features=settings.embeds)
        save_curve(paths.plot("pretrain", name), log, ["epoch", "reconstruction_error"])


if __name__ == "__main__":
    run_stage(main)
