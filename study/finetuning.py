"""Fine-tune a stack on its data set's fit rows."""

from sae_fknn.network.epochs import Run
from sae_fknn.network.finetuning import Finetuned, finetune
from sae_fknn.spec.finetune import FinetuneSettings
from study.training import Trained


def finetune_on(base: Trained, settings: FinetuneSettings, run: Run) -> Finetuned:
    dataset, split = base.dataset, base.dataset.split
    return finetune(
        base.network,
        base.inputs(split.fit),
        settings,
        run,
        labels=dataset.labels[split.fit],
        groups=dataset.groups[split.fit],
        image_shape=dataset.image_shape,
        validation=base.inputs(split.val),
        error_factor=dataset.scaling.error_factor,
    )
