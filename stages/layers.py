"""Follow the `input` links of params.yaml."""

from collections.abc import Mapping
from typing import Any


def layers_of(params: Mapping[str, Any], autoencoder: str) -> list[str]:
    """The RBMs beneath an autoencoder, lowest first."""
    layers = [params["autoencoders"][autoencoder]["top"]]
    while (below := params["rbms"][layers[0]]["input"]) in params["rbms"] and below not in layers:
        layers.insert(0, below)
    return layers
