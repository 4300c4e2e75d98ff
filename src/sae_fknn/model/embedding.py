"""Put a backbone's features in the place of a data set's pictures, so that each is embedded only once."""

from sae_fknn.data.dataset import Dataset
from sae_fknn.data.readers.originals import Originals
from sae_fknn.data.readers.samples import Samples
from sae_fknn.network.embedder import Embedder
from sae_fknn.network.epochs import Run
from sae_fknn.spec.layers import BackboneSettings


def embedded(
    dataset: Dataset, train: Samples, test: Samples | None, settings: BackboneSettings, run: Run
) -> Dataset:
    """`train` and `test` are what the data set was made from."""
    split, of_train = dataset.split, Originals(train, settings.white)
    parts = [
        (of_train, train.rows_of(dataset.origins[split.train])),
        (
            Originals(test, of_train.white) if test else of_train,
            (test or train).rows_of(dataset.origins[split.test]),
        ),
        (of_train, train.rows_of(dataset.unlabelled.origins)),
    ]
    wanted = [(originals, row) for originals, rows in parts for row in rows]
    embedder = Embedder(settings, run, may_download=True)
    features = embedder(len(wanted), lambda number, side: wanted[number][0].picture(wanted[number][1], side))
    return dataset.with_features(features, embedder.record | {"white": of_train.white})
