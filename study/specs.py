"""Translate entries of params.yaml into the product's one description of a model."""

from sae_fknn.spec.finetune import FinetuneSettings
from sae_fknn.spec.layers import LayerSettings, parse_layer
from sae_fknn.spec.model import Spec
from sae_fknn.spec.vote import VoteSettings
from study.knn_settings import KnnSettings
from study.params import Params, layers_to, settings_in


def layers_of(params: Params, top: str) -> list[LayerSettings]:
    return [parse_layer(*settings_in(params, "rbms", name)) for name in layers_to(params, top)]


def knn_of(params: Params, autoencoder: str) -> KnnSettings:
    return KnnSettings.parse(*settings_in(params, "knn", autoencoder))


def spec_of(params: Params, autoencoder: str) -> Spec:
    entry, (finetune, where) = (
        params["autoencoders"][autoencoder],
        settings_in(params, "autoencoders", autoencoder),
    )
    parts = {
        "scaling": params["datasets"][entry["dataset"]].get("scaling", "auto"),
        "layers": layers_of(params, entry["top"]),
        "finetune": FinetuneSettings.parse(finetune, where),
        "vote": knn_of(params, autoencoder).model_dump(include=set(VoteSettings.model_fields)),
    }
    return Spec.parse(parts | {key: params[key] for key in ("seed", "precision")}, where)
