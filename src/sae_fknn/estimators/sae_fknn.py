"""The whole method as one scikit-learn classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from sae_fknn.data.dataset import Dataset
from sae_fknn.data.labels import is_missing, label_positions
from sae_fknn.data.origins import Origins
from sae_fknn.data.readers.read import read_labelled
from sae_fknn.data.readers.samples import Samples
from sae_fknn.errors import UserError
from sae_fknn.estimators.arguments import arguments_from, options_from
from sae_fknn.estimators.inputs import (
    checked_rows,
    labelled_samples,
    labels_from,
    samples_from,
)
from sae_fknn.model.adding import with_examples
from sae_fknn.model.answers import Classifier
from sae_fknn.model.audit import audit
from sae_fknn.model.file import Model, load_model, save_model
from sae_fknn.model.fitting import dataset_for, fit_model
from sae_fknn.model.reading import meanings_of, read_like_training
from sae_fknn.neighbors.table import Neighbors
from sae_fknn.spec.data import DataSettings, ReadOptions
from sae_fknn.spec.options import Options

Rows = ArrayLike | str | PathLike[str]


class SAEFKNNClassifier(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClassifierMixin, BaseEstimator):
    """A network that gives each row a short code, and a fuzzy vote among the nearest training rows' codes.

    The defaults are those of `sae-fknn fit`, and `fit` learns from every row, as with `--test 0`. `X` is a
    DataFrame, an array of rows or of pictures, or the path of anything that the command line reads. Words,
    dates and gaps need no preparation. Wherever a parameter is None by default, a value is chosen to suit
    the data.

    Parameters
    ----------
    layers : sequence of int, default=None
        The widths of the layers that train, ending with the code.
    effort : float, default=1.0
        Buys accuracy with time: 4 trains about four times as long.
    backbone : str, default=None
        A pretrained network for pictures to pass through first: its name on Hugging Face, or its folder.
    unlabeled : int or str, default=None
        A further mark of a missing label, such as −1. None and NaN always are one.
    n_neighbors : int or "auto", default="auto"
        How many neighbours vote. "auto" is chosen on held-out rows.
    p : float or "auto", default="auto"
        The fuzzification coefficient, above 1.
    soft_labels : int, default=0
        If not 0, each training row takes Keller's soft label from this many nearest other rows.
    distance_floor : float, default=None
        Added in quadrature to each distance in the vote, so that one very near row cannot decide alone.
    class_weight : "balanced" or dict, default=None
        Each class's weight in the vote. "balanced" gives a rare class as much say as a common one.
    neighborhood : float, default=None
        The weight of the objective that draws each class together. 0 is the paper's method.
    reconstruction, pretrain_epochs, n_epochs, batch_size, learning_rate, scaling, image_shape, \\
rbm_settings, patch_settings, finetune_settings, precision, device, verbose
        As in `StackedAutoencoder`.
    patches : bool, default=None
        Pictures of at least 16 × 16 get convolutions. True gives them a patch RBM instead, and False neither.
    augment : dict or "none", default=None
        Bounds on random changes to pictures. By default, convolutions get those that held-out pictures bear.
    validation : int or float, default=None
        The count or fraction of rows that choose the vote, and do not train the network.
    read_options : dict, default=None
        Options for reading, such as `{"ignore": ["notes"], "decimal": ","}`.
    random_state : int, RandomState or None, default=0
        A number gives the model that `--seed` gives.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels, in the order of the columns of `predict_proba`.
    n_neighbors_ : int
    p_ : float
    spec_ : dict
        Every setting that was used, with the seed. None for a model of format 1.
    model_ : Model
        What `save` writes.
    """

    def __init__(
        self,
        layers: Sequence[int] | None = None,
        *,
        effort: float = 1.0,
        backbone: str | PathLike[str] | None = None,
        unlabeled: int | str | None = None,
        n_neighbors: int | str = "auto",
        p: float | str = "auto",
        soft_labels: int = 0,
        distance_floor: float | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        neighborhood: float | None = None,
        reconstruction: float | None = None,
        pretrain_epochs: int | None = None,
        n_epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        scaling: str = "auto",
        image_shape: Sequence[int] | None = None,
        patches: bool | None = None,
        augment: Mapping[str, float] | str | None = None,
        rbm_settings: Mapping[str, Any] | None = None,
        patch_settings: Mapping[str, Any] | None = None,
        finetune_settings: Mapping[str, Any] | None = None,
        validation: float | None = None,
        read_options: Mapping[str, Any] | None = None,
        precision: str = "auto",
        device: str = "auto",
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = False,
    ) -> None:
        self.layers = layers
        self.effort = effort
        self.backbone = backbone
        self.unlabeled = unlabeled
        self.n_neighbors = n_neighbors
        self.p = p
        self.soft_labels = soft_labels
        self.distance_floor = distance_floor
        self.class_weight = class_weight
        self.neighborhood = neighborhood
        self.reconstruction = reconstruction
        self.pretrain_epochs = pretrain_epochs
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.scaling = scaling
        self.image_shape = image_shape
        self.patches = patches
        self.augment = augment
        self.rbm_settings = rbm_settings
        self.patch_settings = patch_settings
        self.finetune_settings = finetune_settings
        self.validation = validation
        self.read_options = read_options
        self.precision = precision
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Rows, y: ArrayLike | str | None = None) -> Self:
        """With a path, the labels are in the data, and `y` may name their column.

        Rows without a label get one from their neighbours, and then train and vote with the others.
        """
        dataset, settings, options, rows = self._prepared(X, y)
        return self._adopt(fit_model(dataset, settings, options, verbose=bool(self.verbose)), rows)

    def add(self, X: Rows, y: ArrayLike | str | None = None) -> Self:
        """Add examples, or whole classes, without training. Their numbers follow the training rows'."""
        samples = self._samples(X, y, to_learn=True)
        if not isinstance(X, str | PathLike):
            samples = replace(samples, labels=labels_from(y, samples.values, self._meanings))
        first, count = self.model_.origins.numbers().max() + 1, len(samples.values)
        origins = Origins.of(count, samples.names) if samples.names else Origins.of(first + count)[first:]
        return self._use(with_examples(self._classifier, samples, origins))

    def unfamiliar(self, X: Rows) -> np.ndarray:
        """Whether each row lies far from all that the model has seen. About 1% of ordinary rows do."""
        values = self._values(X)
        if (flags := self._classifier.are_unfamiliar(values)) is None:
            raise UserError(
                "This model cannot tell: it is of format 1, or has under five rows. Train it again."
            )
        return flags

    def score(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of right answers, among the rows that have a label."""
        values, labels = self._values(X), labels_from(y, None, self._meanings)
        check_consistent_length(values, labels, sample_weight)
        is_right = self._classifier.classify(values).labels == label_positions(labels, self.model_.classes)
        weights = np.where(is_missing(labels), 0, 1 if sample_weight is None else sample_weight)
        return float(np.average(is_right, weights=weights))

    def audit(self, X: Rows, y: ArrayLike | str | None = None) -> pd.DataFrame:
        """The labelled rows, most doubtful first, as `sae-fknn audit` gives them. Nothing stays fitted.

        The columns are `label`, `suggested` and `doubt`. The index is the row's position, or its file.
        """
        dataset, settings, options, _ = self._prepared(X, y, labelled_only=True)
        found, classes = audit(dataset, settings, options), pd.Index(dataset.classes)
        columns = {"label": classes[dataset.labels[found.rows]], "suggested": classes[found.suggested]}
        return pd.DataFrame(columns | {"doubt": found.doubt}, dataset.origins.places[found.rows])

    def predict(self, X: Rows) -> np.ndarray:
        """The class of largest membership. Among equals, the one that holds the nearer neighbour."""
        values = self._values(X)
        return self.classes_[self._classifier.classify(values).labels]

    def predict_proba(self, X: Rows) -> np.ndarray:
        """Each row's membership of each class, in the order of `classes_`. They sum to one."""
        values = self._values(X)
        return self._classifier.classify(values).memberships

    def transform(self, X: Rows) -> np.ndarray:
        """Each row's code, in float32."""
        values = self._values(X)
        return self._classifier.encode(values)

    def kneighbors(
        self, X: Rows | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Neighbors | np.ndarray:
        """Distances between codes, and the numbers of the nearest training rows, counted from 0.

        For picture files, the numbers count `model_.origins.texts()`, which names them. Without `X`, the
        neighbours of each training row other than itself.
        """
        check_is_fitted(self)
        k, references = self.n_neighbors_ if n_neighbors is None else n_neighbors, self._classifier.references
        numbers = self.model_.origins.numbers()
        if X is None:
            found = references.poll_others(np.argsort(numbers), k).neighbors
        else:
            found = references.poll(self._classifier.encode(self._values(X)), k).neighbors
        return (
            Neighbors(found.distances, numbers[found.indices]) if return_distance else numbers[found.indices]
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file that `sae-fknn fit` writes. It replaces no file but another model."""
        check_is_fitted(self)
        save_model(Path(path), self.model_)

    @classmethod
    def load(
        cls, path: str | PathLike[str], device: str = "auto", backbone: str | PathLike[str] | None = None
    ) -> Self:
        """Open a model from `save`, the command line or the pipeline.

        `backbone` says where the model's backbone is now, by folder or by a name to download.
        """
        model = load_model(Path(path))
        arguments = arguments_from(model.options | model.read_options)
        known = {name: value for name, value in arguments.items() if name in cls._get_param_names()}
        known |= {"backbone": backbone} if backbone else {}
        return cls(**known, device=device)._adopt(model, None, fspath(backbone) if backbone else None)

    def _prepared(
        self, X: Rows, y: ArrayLike | str | None, *, labelled_only: bool = False
    ) -> tuple[Dataset, DataSettings, Options, Any]:
        """The last is `X` as it was checked, or None for a path."""
        options = options_from(self.get_params())
        reading = ReadOptions.parse(self.read_options, "read_options").model_dump(exclude_unset=True)
        given: dict[str, Any] = {"scaling": self.scaling, "validation": self.validation, "test": 0}
        given |= {} if self.image_shape is None else {"image_shape": self.image_shape}
        given |= {} if self.unlabeled is None else {"unlabeled": self.unlabeled}
        if isinstance(X, str | PathLike):
            settings = DataSettings.parse(reading | given | _label_column(y), "")
            samples, _ = read_labelled(Path(X), settings)
            rows = None
        else:
            settings, rows = DataSettings.parse(reading | given, ""), checked_rows(X, self, least=2)
            samples = labelled_samples(rows, y, settings)
        dataset = dataset_for(
            samples, None, settings, options, verbose=bool(self.verbose), labelled_only=labelled_only
        )
        return dataset, settings, options, rows

    def _adopt(self, model: Model, rows: Any, backbone: str | None = None) -> Self:
        """`rows` is the training data, if it came in memory. Later data must then match its columns."""
        self._checks_columns = rows is not None and rows.ndim == 2
        if self._checks_columns:
            validate_data(self, rows, skip_check_array=True)
        else:
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = model.schema.n_features
            if model.schema.columns:
                self.feature_names_in_ = np.array(model.schema.columns, object)
        self._classifier = Classifier(model, self.device, backbone, bool(self.verbose))
        return self._use(model)

    def _use(self, model: Model) -> Self:
        self.model_, self.spec_, self.n_neighbors_, self.p_ = model, model.spec, model.k, model.p
        kinds = set(map(type, model.classes))
        dtype = object if str in kinds or (bool in kinds and len(kinds) > 1) else None
        self.classes_ = np.array(model.classes, dtype)
        self._classifier, self._n_features_out = replace(self._classifier, model=model), model.codes.shape[1]
        return self

    @property
    def _meanings(self) -> ReadOptions:
        return ReadOptions.parse(meanings_of(self.model_), "")

    def _values(self, X: Rows) -> np.ndarray:
        samples = self._samples(X)
        return self._classifier.values_of(samples)

    def _samples(self, X: Rows, y: ArrayLike | str | None = None, *, to_learn: bool = False) -> Samples:
        """Only a file gives labels."""
        check_is_fitted(self)
        if self._classifier.device != self.device:
            self._classifier = replace(self._classifier, device=self.device)
        if isinstance(X, str | PathLike):
            given = {
                name: value
                for name, value in (self.read_options or {}).items()
                if name != "label" or to_learn
            }
            return read_like_training(
                Path(X), self.model_, given | _label_column(y), labelled=to_learn, to_learn=to_learn
            )
        rows = checked_rows(X, self)
        if self._checks_columns and rows.ndim == 2:
            validate_data(self, rows, skip_check_array=True, reset=False)
        samples = samples_from(rows, self.model_.schema, self._meanings)
        if self.model_.image_shape:
            self.model_.scaling.check_range(samples.values)
        return samples

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _label_column(y: Any) -> dict[str, Any]:
    if not isinstance(y, str | int | None):
        raise UserError("X is a path, so the labels are in the data. y may only name their column.")
    return {} if y is None else {"label": y}
