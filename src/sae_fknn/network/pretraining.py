"""The first step of training: more layers on a stack, each learning from those below it."""

from collections.abc import Mapping
from dataclasses import replace

from torch import Tensor

from sae_fknn.data.dataset import ImageShape
from sae_fknn.network.epochs import Log, Run
from sae_fknn.network.guest import as_guest
from sae_fknn.network.layer import Below, layer_kind
from sae_fknn.network.network import Network
from sae_fknn.spec.layers import LayerSettings


def add_layers(
    network: Network,
    inputs: Tensor,
    image_shape: ImageShape | None,
    layers: Mapping[str, LayerSettings],
    run: Run,
) -> tuple[Network, Log]:
    """`inputs` are scaled rows. `layers` go by name, lowest first, and the log is the last one's."""
    log: Log = []
    passed = 0  # the layers that `inputs` have been through
    for name, settings in layers.items():
        rest = Network(network.encoder[passed:])
        if settings.most_rows is None:
            features = inputs = rest.propagate(inputs, run.compute)
            passed = len(network.encoder)
        else:
            rows = run.randomness(0, 3).batches(len(inputs), settings.most_rows)[0]
            features = rest.propagate(inputs[rows.to(inputs.device)], run.compute)
        network, log = _add_layer(network, features, image_shape, settings, replace(run, name=name))
    return network, log


def _add_layer(
    network: Network, features: Tensor, image_shape: ImageShape | None, settings: LayerSettings, run: Run
) -> tuple[Network, Log]:
    trained = network.back.encoder
    top = network.encoder[-1] if network.encoder else None
    shape, ramps = (top.output_shape, top.ramps) if top else (image_shape, 0)
    below = Below(trained[-1].units if trained else None, shape, len(trained), ramps)
    with as_guest():
        layer, mirror, log = layer_kind(settings.kind).pretrain(features, below, settings, run)
    # One layer that cannot be undone ends the decoder.
    can_decode = mirror and len(network.decoder) == len(trained)
    decoder = (mirror, *network.decoder) if mirror and can_decode else ()
    return Network((*network.encoder, layer), decoder).to("cpu"), log
