"""The small squares of pictures, which are (pictures, channels, height, width)."""

from torch import Tensor

from sae_fknn.network.randomness import Randomness


def windows(pictures: Tensor, size: int, stride: int = 1) -> Tensor:
    """A view of every patch: (pictures, down, across, channels, size, size)."""
    return pictures.unfold(2, size, stride).unfold(3, size, stride).permute(0, 2, 3, 1, 4, 5)


def random_patches(pictures: Tensor, size: int, count: int, randomness: Randomness) -> Tensor:
    """(count, channels, size, size)"""
    every = windows(pictures, size)
    return every[tuple(randomness.integers(n, count) for n in every.shape[:3])]
