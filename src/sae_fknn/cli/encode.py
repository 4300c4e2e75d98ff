"""`sae-fknn encode`."""

from argparse import Namespace

from sae_fknn.cli.output import Column, picture_columns, print_csv
from sae_fknn.cli.reading import model_and_samples


def run(arguments: Namespace) -> None:
    model, samples, device = model_and_samples(arguments, labelled=False)
    from sae_fknn.inference import encode

    codes = encode(model, samples.values, device)
    # Nine digits give a float32 back exactly.
    columns = [Column(f"code_{number}", values, "%.9g") for number, values in enumerate(codes.T, 1)]
    print_csv(columns + picture_columns(samples.names))
