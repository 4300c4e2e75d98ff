"""Where the arithmetic runs, and in which precision."""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from sae_fknn.errors import UserError

# Below this many multiplications, oneDNN's set-up costs more than its kernel saves.
_LARGE_PRODUCT = 1 << 21


@dataclass(frozen=True)
class Compute:
    device: torch.device
    dtype: torch.dtype  # of matrix products and activations; weights stay float32

    @classmethod
    def choose(cls, precision: str = "auto", device: str = "auto") -> Compute:
        if precision not in ("auto", "bfloat16", "float32") or device not in ("auto", "cpu", "cuda"):
            raise UserError(
                "precision is auto, bfloat16 or float32, and device is auto, cpu or cuda; "
                f"these are {precision!r} and {device!r}."
            )
        on_cuda = device != "cpu" and _cuda_problem() is None
        if device == "cuda" and not on_cuda:
            raise UserError(f"`device` is cuda, but {_cuda_problem()}. Use auto or cpu.")
        if precision == "auto":
            precision = "bfloat16" if _has_native_bfloat16(on_cuda) else "float32"
        return cls(torch.device("cuda" if on_cuda else "cpu"), getattr(torch, precision))

    @property
    def exact(self) -> Compute:
        return Compute(self.device, torch.float32)


def _cuda_problem() -> str | None:
    """torch also reports a card that it has no kernels for, so one is tried."""
    if not torch.cuda.is_available():
        return "torch finds no CUDA device"
    try:
        torch.ones(2, device="cuda").sum().item()
    except (RuntimeError, AssertionError) as error:
        return f"this torch cannot use the GPU ({str(error).strip().splitlines()[0]})"
    return None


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
    if large and left.is_cpu and left.dtype == torch.float32 and _onednn_works():
        return _onednn_product(left, right, bias)
    return left @ right if bias is None else torch.addmm(bias, left, right)


def _onednn_product(left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
    """The package's one private torch name. The public products go to MKL, which shuns AVX-512 on AMD."""
    return torch.ops.mkldnn._linear_pointwise(left, right.T, bias, "none", [], "")


@cache
def _onednn_works() -> bool:
    rows = torch.arange(6, dtype=torch.float32, device="cpu").view(2, 3)
    try:
        is_right = _onednn_product(rows, rows.T, None).equal(rows @ rows.T)
        return is_right and torch.cpu.get_capabilities().get("avx512_f", False)
    except AttributeError, RuntimeError, TypeError:
        return False
