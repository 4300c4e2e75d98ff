"""A backbone's stage reads the pictures again, since the prepared ones have been shrunk."""

from sae_fknn.model.embedding import embedded
from sae_fknn.network.epochs import Run
from sae_fknn.spec.layers import BackboneSettings
from study.params import Params
from study.source import read_source
from study.training import Trained


def applied(params: Params, name: str, base: Trained, settings: BackboneSettings, run: Run) -> Trained:
    """`base` with the features in place of its pictures. They are stored with the layer `name`."""
    train, test, _ = read_source(params, base.pin["dataset"])
    dataset = embedded(base.dataset, train, test, settings, run)
    return base._replace(dataset=dataset, pin=base.pin | {"features": name, "backbone": dataset.backbone})
