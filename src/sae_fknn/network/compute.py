"""Where the arithmetic runs, and in which precision."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sae_fknn.errors import UserError

# Below this many multiplications, oneDNN's set-up costs more than its kernel saves.
_LARGE_PRODUCT = 1 << 21
_ONEDNN_IS_FASTER = torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2", False)


@dataclass(frozen=True)
class Compute:
    device: torch.device
    dtype: torch.dtype  # of matrix products and activations; weights stay float32

    @classmethod
    def choose(cls, precision: str = "auto", device: str = "auto") -> "Compute":
        if device == "cuda" and not torch.cuda.is_available():
            raise UserError("device is cuda, but torch finds no CUDA device. Use auto or cpu.")
        on_cuda = device != "cpu" and torch.cuda.is_available()
        if precision == "auto":
            precision = "bfloat16" if _has_native_bfloat16(on_cuda) else "float32"
        dtypes = {"float32": torch.float32, "bfloat16": torch.bfloat16}
        if precision not in dtypes or device not in ("auto", "cpu", "cuda"):
            raise UserError(
                "precision is auto, bfloat16 or float32, and device is auto, cpu or cuda; "
                f"these are {precision!r} and {device!r}."
            )
        return cls(torch.device("cuda" if on_cuda else "cpu"), dtypes[precision])


def _has_native_bfloat16(on_cuda: bool) -> bool:
    if on_cuda:
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return torch.backends.mkldnn.is_available() and any(
        features.get(name) for name in ("avx512_bf16", "amx_bf16")
    )


def product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """`left @ right + bias`, outside autograd."""
    large = left.numel() * right.shape[1] >= _LARGE_PRODUCT
    if large and _ONEDNN_IS_FASTER and left.is_cpu and left.dtype == torch.float32:
        # torch sends float32 products to MKL, which runs at half of oneDNN's speed on AMD processors.
        return torch.ops.mkldnn._linear_pointwise(left, right.T, bias, "none", [], "")
    return left @ right if bias is None else torch.addmm(bias, left, right)
