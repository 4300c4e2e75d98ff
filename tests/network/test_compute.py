import itertools
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import sae_fknn
from sae_fknn.errors import UserError
from sae_fknn.network import compute
from sae_fknn.network.compute import Compute, product
from sae_fknn.network.randomness import Randomness

CPU = torch.device("cpu")


@pytest.mark.parametrize("transposed", list(itertools.product([False, True], repeat=2)))
def test_large_products_match_numpy_in_every_layout(transposed):
    randomness = Randomness(CPU, 0)
    left, right = (
        randomness.normal(*shape[::-1]).T if flip else randomness.normal(*shape)
        for shape, flip in zip([(150, 130), (130, 170)], transposed, strict=True)
    )
    bias = randomness.normal(170)
    expected = left.double().numpy() @ right.double().numpy() + bias.numpy()
    np.testing.assert_allclose(product(left, right, bias), expected, atol=1e-4)


def test_products_go_the_public_way_if_the_private_one_changes(monkeypatch):
    monkeypatch.setattr(compute, "_onednn_product", lambda left, right, bias: left @ right + 1)
    monkeypatch.setattr(compute, "_onednn_works", compute._onednn_works.__wrapped__)
    rows = Randomness(CPU, 0).normal(200, 200)
    assert torch.equal(product(rows, rows), rows @ rows)


def test_only_one_place_names_something_private_in_torch():
    sources = [path.read_text(encoding="utf-8") for path in Path(sae_fknn.__file__).parent.rglob("*.py")]
    private = [
        name for source in sources for name in re.findall(r"\btorch[\w.]*(?:\.| import )_[a-zA-Z]\w*", source)
    ]
    assert private == ["torch.ops.mkldnn._linear_pointwise"]


def test_a_gpu_that_torch_cannot_drive_is_passed_over_or_named(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nSearch for it")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert Compute.choose("auto", "auto").device == CPU
    with pytest.raises(UserError, match=r"cannot use the GPU \(CUDA error: no kernel image is available\)"):
        Compute.choose("auto", "cuda")
