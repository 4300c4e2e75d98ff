"""How the commands that apply a model begin."""

from argparse import Namespace

from sae_fknn.cli.arguments import given, settings_from
from sae_fknn.data.readers.samples import Samples
from sae_fknn.model.file import load_model
from sae_fknn.model.reading import read_like_training
from sae_fknn.spec.data import ReadOptions
from sae_fknn.spec.options import Options

# Lazy, so that bad data is refused without waiting for torch.
lazy from sae_fknn.model.answers import Classifier


def classifier_and_samples(
    arguments: Namespace, *, labelled: bool, to_learn: bool = False
) -> tuple[Classifier, Samples]:
    flags = given(ReadOptions, arguments)
    settings_from(ReadOptions, flags)
    options = settings_from(Options, given(Options, arguments))
    model = load_model(arguments.model)
    samples = read_like_training(arguments.data, model, flags, labelled=labelled, to_learn=to_learn)
    return Classifier(model, options.device, options.backbone, not arguments.quiet), samples
