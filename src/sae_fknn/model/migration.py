"""The contents of older model files, in today's form."""

import re
from typing import Any

import numpy as np

from sae_fknn.storage import under_prefix, unpack_texts, with_prefix

Contents = tuple[dict[str, np.ndarray], dict[str, Any]]


def from_format_1(arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> Contents:
    """It kept the patch layer apart, and gave each dense layer the units of its input."""
    old, vote = meta["network"], meta["vote"]
    encoder_inputs, decoder_inputs = (
        [layer["input_units"] for layer in old[part]] for part in ("encoder", "decoder")
    )
    encoder_units = [*encoder_inputs[1:], (decoder_inputs or ["gaussian"])[0]]
    decoder_units = [*decoder_inputs, old["output_units"]][1:]
    network = {
        "encoder": [{"kind": "patch", "units": "gaussian", **layer} for layer in old["patches"]]
        + [{"kind": "dense", "units": units} for units in encoder_units],
        "decoder": [{"kind": "dense", "units": units} for units in decoder_units],
        "unit_length": old["unit_length"],
    }
    moved = {
        name: array for name, array in arrays.items() if not name.startswith(("network.pat", "network.enc"))
    }
    names = [f"network.{part}.{i}" for part in ("patches", "encoder") for i in range(len(old[part]))]
    for i, name in enumerate(names):
        moved |= with_prefix(f"network.encoder.{i}", under_prefix(name, arrays))
    news = {"k": vote["k"], "p": vote["p"], "soft_labels": vote["keller_k"], "distance_floor": 0.0}
    news |= {"class_weight": None, "network": network, "spec": None, "options": {}, "version": "0.1.0"}
    news |= {"untaught": []}
    origins = unpack_texts(arrays["origins"])
    if all(re.fullmatch(r"row \d+", origin) for origin in origins):
        moved["origins"] = np.array([int(origin[4:]) - 1 for origin in origins], np.int32)
    return moved | {"keys": np.zeros(0, np.uint64), "inferred": np.zeros((0, 0), np.float32)}, meta | news
