import os

import pytest
from hypothesis import settings
lazy import torch
lazy import transformers

os.environ["DVC_NO_ANALYTICS"] = "1"
os.environ["HF_HUB_OFFLINE"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def make_backbone():
    """Writes a tiny backbone with random weights into a folder. It takes pictures of 96 × 96."""

    def make(folder, seed=0):
        torch.manual_seed(seed)
        config = transformers.Dinov2Config(
            hidden_size=16, num_hidden_layers=1, num_attention_heads=2, image_size=96, patch_size=16
        )
        transformers.Dinov2Model(config).save_pretrained(folder)
        sizes = {"size": {"shortest_edge": 96}, "crop_size": {"height": 96, "width": 96}}
        transformers.BitImageProcessorPil(**sizes).save_pretrained(folder)
        return folder

    return make
