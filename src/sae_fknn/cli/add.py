"""`sae-fknn add`."""

import logging
from argparse import Namespace

from sae_fknn.cli.opening import classifier_and_samples
from sae_fknn.cli.output import check_apart
from sae_fknn.cli.summary import print_additions
from sae_fknn.data.origins import Origins
from sae_fknn.model.file import check_destination, save_model

# Lazy, so that bad data is refused without waiting for torch.
lazy from sae_fknn.model.adding import with_examples

_log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    check_apart("--out", arguments.out, arguments.data)
    check_destination(arguments.out)
    classifier, samples = classifier_and_samples(arguments, labelled=True, to_learn=True)
    # A bare row number or path would pass for one of the training data's.
    source, count = arguments.data.resolve().name, len(samples.values)
    if samples.names:
        names = [f"{source}/{name}" for name in samples.names]
    else:
        names = [f"{source} {row}" for row in Origins.of(count).texts()]
    model = with_examples(classifier, samples, Origins.of(count, names))
    save_model(arguments.out, model)
    _log.info("Wrote %s.", arguments.out)
    print_additions(classifier.model.class_sizes, model.class_sizes)
