"""The first step of training: one more layer on a stack."""

from torch import Tensor

from sae_fknn.data.dataset import ImageShape
from sae_fknn.network.epochs import Log, Run
from sae_fknn.network.guest import as_guest
from sae_fknn.network.layer import Below, layer_kind
from sae_fknn.network.network import Network
from sae_fknn.spec.layers import LayerSettings


def add_layer(
    network: Network, features: Tensor, image_shape: ImageShape | None, settings: LayerSettings, run: Run
) -> tuple[Network, Log]:
    """`features` is what `network.propagate` makes of the scaled rows, whose shape is `image_shape`."""
    trained = network.back.encoder
    below = Below(
        trained[-1].units if trained else None, None if network.encoder else image_shape, len(trained)
    )
    with as_guest():
        layer, mirror, log = layer_kind(settings.kind).pretrain(features, below, settings, run)
    # One layer that cannot be undone ends the decoder.
    can_decode = mirror and len(network.decoder) == len(trained)
    decoder = (mirror, *network.decoder) if mirror and can_decode else ()
    return Network((*network.encoder, layer), decoder).to("cpu"), log
