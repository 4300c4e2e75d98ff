"""The whole method: fit, answer, score and store."""

from sae_fknn.model.file import load_model

__all__ = ["load_model"]
