"""The pretrained and fine-tuned autoencoder as a scikit-learn transformer."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from sae_fknn.data.copies import copy_groups
from sae_fknn.data.dataset import Schema
from sae_fknn.data.readers.arrays import row_shape
from sae_fknn.data.scaling import fit_scaling
from sae_fknn.errors import UserError
from sae_fknn.estimators.arguments import options_from
from sae_fknn.estimators.network_transformer import ROW_TYPES, NetworkTransformer
from sae_fknn.model.training import train_network
from sae_fknn.spec.data import DataSettings
from sae_fknn.spec.defaults import DataFacts, spec_for


class StackedAutoencoder(NetworkTransformer):
    """RBMs trained one above the other, unrolled and fine-tuned. The defaults are the paper's method.

    Wherever a parameter below is None by default, a value is chosen to suit the data.

    Parameters
    ----------
    layers : sequence of int, default=None
        The widths of the dense layers, ending with the code.
    random_state : int, RandomState or None, default=0
    pretrain_epochs : int, default=None
        Passes for each dense RBM.
    n_epochs : int, default=None
        Passes of fine-tuning.
    batch_size : int, default=None
    learning_rate : float, default=None
        The peak rate of fine-tuning.
    reconstruction : float, default=1.0
        The weight of reconstruction. At 0 there is no decoder, and so no `inverse_transform`.
    neighborhood : float, default=0.0
        The weight of neighbourhood components analysis, which draws each class together. It needs `y`.
    scaling : {"auto", "unit", "centered", "standard"}, default="auto"
        How the rows are mapped to the network's inputs.
    image_shape : (height, width) or (channels, height, width), default=None
        Says that each row is a flattened picture.
    patches : bool, default=False
        Put a patch RBM before the dense layers. Its pooling cannot be undone, so it rules out
        `inverse_transform`.
    augment : dict, default=None
        Bounds on random changes to the pictures, such as `{"shift": 0.06, "rotation": 12}`. None makes none.
    rbm_settings, patch_settings, finetune_settings : dict, default=None
        Any other keys of the pipeline's dense layers, patch layer and autoencoders.
    precision : {"auto", "bfloat16", "float32"}, default="auto"
        Of training. Codes are computed in float32.
    device : {"auto", "cpu", "cuda"}, default="auto"
    verbose : bool, default=False
        Show progress on stderr.

    Attributes
    ----------
    layers_ : tuple of int
    recipe_ : Spec
        Every setting that was used.
    network_ : Network
    scaling_ : Scaling
    history_ : list of dict
        The loss in each epoch of fine-tuning.
    """

    def __init__(
        self,
        layers: Sequence[int] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        *,
        pretrain_epochs: int | None = None,
        n_epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        reconstruction: float = 1.0,
        neighborhood: float = 0.0,
        scaling: str = "auto",
        image_shape: Sequence[int] | None = None,
        patches: bool = False,
        augment: Mapping[str, float] | None = None,
        rbm_settings: Mapping[str, Any] | None = None,
        patch_settings: Mapping[str, Any] | None = None,
        finetune_settings: Mapping[str, Any] | None = None,
        precision: str = "auto",
        device: str = "auto",
        verbose: bool = False,
    ) -> None:
        self.layers = layers
        self.random_state = random_state
        self.pretrain_epochs = pretrain_epochs
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.reconstruction = reconstruction
        self.neighborhood = neighborhood
        self.scaling = scaling
        self.image_shape = image_shape
        self.patches = patches
        self.augment = augment
        self.rbm_settings = rbm_settings
        self.patch_settings = patch_settings
        self.finetune_settings = finetune_settings
        self.precision = precision
        self.device = device
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the scaling, pretrain and fine-tune. Only the neighbourhood objective uses `y`."""
        options = options_from(self._arguments())
        data = DataSettings.parse({"scaling": self.scaling, "image_shape": self.image_shape}, "")
        labels = None
        if self._needs_labels():
            rows, y = validate_data(self, X, y, dtype=ROW_TYPES, ensure_min_samples=2)
            check_classification_targets(y)
            labels = np.unique(y, return_inverse=True)[1]
        else:
            rows = validate_data(self, X, dtype=ROW_TYPES, ensure_min_samples=2)
        shape = row_shape(Path("X"), data.image_shape, rows.shape[1])
        scaling = fit_scaling(rows, data.scaling, Schema(rows.shape[1], image_shape=shape))
        facts = DataFacts(len(rows), scaling.n_inputs, 0 if labels is None else int(labels.max()) + 1, shape)
        spec = spec_for(options, facts, data.scaling)
        self.network_, self.history_, _ = train_network(
            spec,
            rows,
            scaling,
            shape,
            labels,
            copy_groups(rows, labels),
            device=self.device,
            verbose=bool(self.verbose),
        )
        self.recipe_, self.scaling_, self.layers_ = spec, scaling, tuple(self.network_.widths[1:])
        self._n_features_out = self.layers_[-1]
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Each row's code: (n_samples, layers_[-1]), float32."""
        rows = self._new_rows(X)
        return self.network_.encode(rows, self.scaling_, self.device)

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The rows that these codes stand for, in the training data's own units."""
        check_is_fitted(self)
        codes = check_array(X, dtype=np.float32, order="C")
        if codes.shape[1] != self._n_features_out:
            raise UserError(f"X has {codes.shape[1]} columns, but a code has {self._n_features_out}.")
        return self.network_.decode(codes, self.scaling_)

    def _arguments(self) -> dict[str, Any]:
        arguments = self.get_params()
        # A weight that was left at its default yields to one in `finetune_settings`.
        for name, default in (("reconstruction", 1.0), ("neighborhood", 0.0)):
            if arguments[name] == default:
                arguments[name] = (self.finetune_settings or {}).get(name, default)
        return arguments

    def _needs_labels(self) -> bool:
        return (
            bool(self._arguments()["neighborhood"])
            and (self.finetune_settings or {}).get("neighbors") != "views"
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._needs_labels()
        return tags
