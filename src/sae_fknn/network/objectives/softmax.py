"""Read the code as one score for each class, as an ordinary classifying network does."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from sae_fknn.network.learner import Batch
from sae_fknn.spec.finetune import FinetuneSettings


def loss(batch: Batch, settings: FinetuneSettings) -> Tensor:
    scores = batch.codes / settings.temperature
    return cross_entropy(scores, batch.kinship.long(), label_smoothing=settings.smoothing)
