"""Write error against the code's width: for the paper's model with another top layer, and for PCA."""

from dataclasses import replace

import numpy as np

from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Run
from sae_fknn.network.pretraining import add_layers
from sae_fknn.pca import fit_pca
from sae_fknn.scores import error_figures
from sae_fknn.spec.model import Spec
from sae_fknn.spec.vote import VoteSettings
from study import paths
from study.encoded import load_encoded
from study.finetuning import finetune_on
from study.params import read_params
from study.running import read_fingerprint, run_stage
from study.split_votes import vote_on
from study.text_files import write_csv
from study.training import Trained, load_base


def main(name: str) -> None:
    order = read_fingerprint("widths", name)
    spec, base = Spec.parse(order["spec"], ""), load_base(read_params(), order["below"])
    dataset, inputs = base.dataset, base.dataset.inputs()
    components = fit_pca(inputs[dataset.split.fit], order["widths"][-1]).transform(inputs, order["whitening"])
    del inputs
    rows = []
    for width in order["widths"]:
        if width == spec.layers[-1].width:
            codes = load_encoded(paths.codes(name)).coded.values
        else:
            codes = _codes(base, spec, width, order["device"])
        row = {"width": width}
        for method, points in (("sae", codes), ("pca", components[:, :width])):
            answers = vote_on(replace(dataset, values=points), VoteSettings())
            row[f"{method}_val_error_pct"] = error_figures(answers.val, answers.val_truth)["error_pct"]
            row[f"{method}_error_pct"] = error_figures(answers.test, answers.test_truth)["error_pct"]
        rows.append(row)
    write_csv(paths.plot("widths", name), rows)


def _codes(base: Trained, spec: Spec, width: int, device: str) -> np.ndarray:
    dataset, top = base.dataset, spec.layers[-1]
    top = top.model_copy(update={"code" if top.kind == "ensemble" else "hidden": width})
    run = Run(f"a code of {width}", spec.seed, Compute.choose(spec.precision, device), verbose=True)
    inputs, shape = base.inputs(dataset.split.fit), dataset.image_shape
    stack, _ = add_layers(base.network, inputs, shape, {run.name: top}, run)
    network = finetune_on(base._replace(network=stack), spec.finetune, run).network
    return network.encode(dataset.values, dataset.scaling, device)


if __name__ == "__main__":
    run_stage(main)
