"""From options to a spec: whatever they leave open follows the data's size and kind."""

from typing import Literal

from sae_fknn.errors import UserError
from sae_fknn.spec.defaults.conv_stack import conv_stack
from sae_fknn.spec.defaults.ensemble import ensemble
from sae_fknn.spec.defaults.facts import DataFacts
from sae_fknn.spec.defaults.rbm_stack import rbm_stack
from sae_fknn.spec.finetune import FOR_ENSEMBLES
from sae_fknn.spec.layers import BackboneSettings
from sae_fknn.spec.model import Spec
from sae_fknn.spec.options import Options
from sae_fknn.spec.vote import VoteSettings

__all__ = ["DataFacts", "network_for", "spec_for"]

_SMALLEST_SIDE_FOR_KERNELS = 16


def spec_for(options: Options, facts: DataFacts, scaling: str = "auto") -> Spec:
    changes_pictures = options.patches or options.patch or (options.augment and not facts.backbone)
    if facts.image_shape is None and changes_pictures:
        raise UserError(
            "`patches` and `augment` need pictures. If the rows are pictures, give `image_shape`."
        )
    match network_for(options, facts.image_shape):
        case "ensemble":
            chosen = ensemble(options, facts)
        case "conv":
            chosen = conv_stack(options, facts)
        case network:
            chosen = rbm_stack(options, facts, has_patches=network == "patch")
    if facts.backbone:
        above = (layer for layer in chosen["layers"] if not layer.is_frozen)
        chosen["layers"] = (BackboneSettings.parse(facts.backbone, "backbone"), *above)
    shared = options.model_dump(include={"seed", "precision"}) | {"scaling": scaling}
    vote = options.model_dump(include=set(VoteSettings.model_fields), exclude_none=True)
    spec = Spec.parse(shared | chosen | {"vote": chosen.get("vote", {}) | vote}, "")
    if not spec.finetune.pretrained and options.pretrain_epochs:
        raise UserError("`pretrain_epochs` has no effect while finetune.pretrained is false.")
    return spec


def network_for(
    options: Options, shape: tuple[int, int, int] | None
) -> Literal["ensemble", "conv", "patch", "dense"]:
    """One of the first two, unless an option asks for something that only RBMs have."""
    given, shape = options.given_finetuning, None if options.backbone else shape
    needs_rbms = bool(
        not options.draws_classes_together
        or options.pretrain_epochs
        or options.rbm
        or "loss" in given
        or given.get("reconstruction")
    )
    if shape and (options.patches or options.patch):
        return "patch"
    if shape and options.patches is None and min(shape[1:]) >= _SMALLEST_SIDE_FOR_KERNELS:
        return "patch" if needs_rbms else "conv"
    suits_ensemble = all(given.get(key, value) == value for key, value in FOR_ENSEMBLES.items())
    return "ensemble" if suits_ensemble and not needs_rbms else "dense"
