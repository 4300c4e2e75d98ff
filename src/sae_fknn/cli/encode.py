"""`sae-fknn encode`."""

from argparse import Namespace

from sae_fknn.cli.opening import classifier_and_samples
from sae_fknn.cli.output import Column, naming_columns, print_csv


def run(arguments: Namespace) -> None:
    classifier, samples = classifier_and_samples(arguments, labelled=False)
    codes = classifier.encode(classifier.values_of(samples))
    # Nine digits give a float32 back exactly.
    columns = [Column(f"code_{number}", values, "%.9g") for number, values in enumerate(codes.T, 1)]
    print_csv(columns + naming_columns(samples))
