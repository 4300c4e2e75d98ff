"""What each ingredient adds, on the validation rows: `python -m benchmarks.ablation`, after `dvc repro`.

Each line is one of the shipped models, trained briefly, with one thing changed. The test rows are never read.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from stages.training import Base, load_base
from stages.wiring import read_params, settings_in

from sae_fknn.neighbors.search import nearest
from sae_fknn.neighbors.voting import fuzzy_vote
from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Run
from sae_fknn.network.finetuning import finetune
from sae_fknn.network.pretraining import Stack, in_chunks
from sae_fknn.spec.finetune import FinetuneSettings

Changes = dict[str, Any]
COMPUTE = Compute.choose()
BRIEF = {"epochs": 6, "augment": None, "reconstruction": 0}
CROPS = {"stretch": 0.15, "crop": 0.5, "flip": True, "color": 0.7}
VIEWS = {
    "epochs": 1, "reconstruction": 0, "neighborhood": 1, "neighbors": "views",
    "temperature": 0.4, "unit_length": True, "augment": CROPS,
}  # fmt: skip
WITH_LABELS: dict[str, Changes] = {
    "patch layer and neighbourhood objective": {},
    "  without pretraining of the dense layers": {"pretrained": False},
    "  without batch normalisation": {"batch_norm": False},
    "  without dropout": {"dropout": 0, "input_dropout": 0},
    "  without unit length": {"unit_length": False, "temperature": 16},
    "  with reconstruction too": {"reconstruction": 1},
}


def main() -> None:
    params = read_params()
    warps = params["autoencoders"]["mnist_augmented"]["augment"]
    for dataset in ("mnist", "cifar10"):
        print(f"\n{dataset}: validation error, %")
        dense = BRIEF | {"top": f"{dataset}_4", "input_dropout": 0.1}
        lines = {what: ("augmented", BRIEF | changes) for what, changes in WITH_LABELS.items()}
        lines["  with augmentation"] = "augmented", {"epochs": BRIEF["epochs"], "reconstruction": 0}
        lines["patch layer, reconstruction, no labels"] = "unsupervised", {"epochs": 4, "augment": None}
        if dataset == "mnist":
            lines["  denoising from augmented pictures"] = "unsupervised", {"epochs": 4}
        else:
            lines["  two views in its place, 1 epoch"] = "unsupervised", VIEWS
            lines["  two views without colour"] = (
                "unsupervised",
                VIEWS | {"augment": CROPS | {"color": 0}},
            )
        lines["the paper's stack, neighbourhood objective"] = "augmented", dense
        lines["  without pretraining"] = "augmented", dense | {"pretrained": False}
        if dataset == "mnist":
            lines["  with affine warps"] = "augmented", dense | {"augment": warps | {"elastic": 0}}
            lines["  with affine and elastic warps"] = "augmented", dense | {"augment": warps}
        for what, (row, changes) in lines.items():
            print(f"  {what:48} {validation_error(params, f'{dataset}_{row}', changes):6.2f}", flush=True)


def validation_error(params: dict[str, Any], name: str, changes: Changes) -> float:
    values = settings_in(params, "autoencoders", name)[0] | changes
    base, features = _base_and_features(values.pop("top", params["autoencoders"][name]["top"]))
    settings, dataset, split = FinetuneSettings.parse(values, name), base.dataset, base.dataset.split
    # Without augmentation, the frozen patch layer's features serve every line.
    stack, inputs = Stack(None, base.stack.machines), features[split.fit]
    if settings.augment:
        stack, inputs = base.stack, base.fit_inputs()
    run, labels = Run(name, params["seed"], COMPUTE), dataset.labels[split.fit]
    network, _ = finetune(stack, inputs, settings, run, labels=labels, image_shape=dataset.schema.image_shape)
    codes = in_chunks(lambda rows: network.codes_of(rows.float()), features).cpu().numpy()
    vote = params["knn"][name]
    votes = fuzzy_vote(nearest(codes[split.fit], codes[split.val], vote["k"]), labels, vote["p"])
    return 100 * float(np.mean(votes != dataset.labels[split.val]))


@lru_cache(maxsize=1)
def _base_and_features(top: str) -> tuple[Base, torch.Tensor]:
    base = load_base(top)
    inputs = torch.from_numpy(base.dataset.inputs(base.dataset.split.train))
    return base, Stack(base.stack.patches).propagate(inputs, COMPUTE)


if __name__ == "__main__":
    main()
