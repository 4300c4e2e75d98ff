"""One restricted Boltzmann machine as a scikit-learn transformer."""

import zlib
from collections.abc import Callable
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data
from torch import Tensor

from sae_fknn.data.copies import distinct_rows
from sae_fknn.data.scaling import Scaling, fit_scaling
from sae_fknn.errors import UserError
from sae_fknn.estimators.arguments import seed_from
from sae_fknn.estimators.network_transformer import ROW_TYPES, NetworkTransformer
from sae_fknn.network.chunks import in_chunks
from sae_fknn.network.compute import Compute
from sae_fknn.network.contrastive import clip_outliers, train_rbm
from sae_fknn.network.epochs import Run
from sae_fknn.network.guest import as_guest
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.layers import RbmSettings

_CPU = Compute(torch.device("cpu"), torch.float32)


class RBM(NetworkTransformer):
    """A restricted Boltzmann machine, trained by contrastive divergence.

    Parameters
    ----------
    n_components : int, default=256
        How many hidden units there are.
    n_epochs : int, default=10
    batch_size : int, default=100
    random_state : int, RandomState or None, default=0
    learning_rate : float or "auto", default="auto"
        "auto" is 0.1 when both sides are binary, and much less otherwise, or with persistent chains.
    visible_units : {"auto", "binary", "gaussian"}, default="auto"
        "auto" is binary for values from 0 to 1. Gaussian units see standardised columns.
    hidden_units : {"binary", "gaussian", "rectified"}, default="binary"
    gibbs_steps : int, default=1
        The k of CD-k.
    persistent : bool, default=False
        Keep the chains between batches (PCD).
    momentum : float, default=0.9
        The first epoch uses at most 0.5.
    weight_decay : float, default=0.0002
    sparsity : float, default=0.0
        The share of the time that a hidden unit should be on; 0 leaves it free.
    precision : {"auto", "bfloat16", "float32"}, default="auto"
        Of training. The fitted machine runs in float32.
    device : {"auto", "cpu", "cuda"}, default="auto"
        Of training. The fitted machine runs on the processor.
    verbose : bool, default=False
        Show progress on stderr.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    intercept_hidden_ : ndarray of shape (n_components,)
    intercept_visible_ : ndarray of shape (n_features,)
    visible_units_ : str
    scaling_ : Scaling
        From the rows to the visible units, to which the three arrays above refer.
    history_ : list of dict
        Each epoch's reconstruction error and, for binary visible units, pseudo-likelihood.
    """

    def __init__(
        self,
        n_components: int = 256,
        n_epochs: int = 10,
        batch_size: int = 100,
        random_state: int | np.random.RandomState | None = 0,
        *,
        learning_rate: float | str = "auto",
        visible_units: str = "auto",
        hidden_units: str = "binary",
        gibbs_steps: int = 1,
        persistent: bool = False,
        momentum: float = 0.9,
        weight_decay: float = 0.0002,
        sparsity: float = 0.0,
        precision: str = "auto",
        device: str = "auto",
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.visible_units = visible_units
        self.hidden_units = hidden_units
        self.gibbs_steps = gibbs_steps
        self.persistent = persistent
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.sparsity = sparsity
        self.precision = precision
        self.device = device
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Train from small random weights. `y` is not used."""
        settings = self._settings()
        run = Run(
            "RBM",
            seed_from(self.random_state),
            Compute.choose(self.precision, self.device),
            bool(self.verbose),
        )
        rows = validate_data(self, X, dtype=ROW_TYPES)
        if settings.visible_units == "auto" and (rows.min() < 0 or rows.max() > 1):
            settings = settings.model_copy(update={"visible_units": "gaussian"})
        if settings.visible_units == "gaussian":
            self.scaling_ = fit_scaling(rows, "standard")
            with as_guest():
                inputs = clip_outliers(self._visible(rows))
        else:
            self.scaling_ = Scaling(np.zeros(rows.shape[1]), np.ones(rows.shape[1]))
            inputs = torch.from_numpy(np.require(rows, np.float32, ["C", "W"]))
        machine, self.history_ = train_rbm(inputs, settings, run)
        self._machine = machine = machine.to(_CPU)
        self.components_ = machine.weight.numpy().T
        self.intercept_hidden_ = machine.hidden_bias.numpy()
        self.intercept_visible_ = machine.visible_bias.numpy()
        self.visible_units_ = machine.visible_units
        self._sampling = np.random.default_rng(run.seed)
        self._n_features_out = settings.hidden
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The hidden units' means: (n_samples, n_components), float32."""
        return self._apply_in_fixed_order(lambda visible: self._machine.hidden_mean(visible), X)

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """How likely each row is; higher is likelier.

        With binary visible units, the log pseudo-likelihood, estimated from one flipped unit. Otherwise the
        negative free energy, which compares rows under one machine but not two machines.
        """
        return self._apply_in_fixed_order(self._score, X)

    def gibbs(self, X: ArrayLike, n_steps: int = 1) -> np.ndarray:
        """Run a Gibbs chain from each row and return its end, in the units of `X`. Each call draws anew."""
        if not isinstance(n_steps, int | np.integer) or n_steps < 1:
            raise UserError(f"n_steps must be a whole number of at least 1, not {n_steps!r}.")

        def run_chains(visible: Tensor) -> Tensor:
            for _ in range(n_steps):
                # One pool of noise would repeat over a long chain, so each step has its own.
                randomness = Randomness(_CPU.device, int(self._sampling.integers(1 << 62)))
                visible = self._machine.gibbs_step(visible, randomness)
            return visible

        samples = self._apply(run_chains, self._new_rows(X))
        return self.scaling_.invert(samples)

    def _settings(self) -> RbmSettings:
        values = {key: value for key, value in self.get_params().items() if key in RbmSettings.model_fields}
        try:
            settings = RbmSettings.parse(values | {"hidden": self.n_components, "epochs": self.n_epochs}, "")
        except UserError as error:
            key, _, problem = str(error).partition(":")
            name = {"hidden": "n_components", "epochs": "n_epochs"}.get(key, key)
            raise UserError(f"{name}:{problem}") from None
        gentle_start = min(settings.initial_momentum, settings.momentum)
        return settings.model_copy(update={"initial_momentum": gentle_start})

    def _visible(self, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(self.scaling_.apply(rows))

    def _apply_in_fixed_order(self, function: Callable[[Tensor], Tensor], X: ArrayLike) -> np.ndarray:
        """A row's place in a batch can change its last bits, which would then depend on the order of `X`."""
        rows = self._new_rows(X)
        first, same = distinct_rows(rows)
        return self._apply(function, rows[first])[same]

    def _apply(self, function: Callable[[Tensor], Tensor], rows: np.ndarray) -> np.ndarray:
        visible = self._visible(rows)
        with as_guest(min(len(visible), 100) * self.components_.size):
            return in_chunks(function, visible).numpy()

    def _score(self, visible: Tensor) -> Tensor:
        if self.visible_units_ != "binary":
            return -self._machine.free_energy(visible)
        # The row itself picks the unit to flip, so its score does not depend on its place or its company.
        flipped_unit = torch.tensor([zlib.crc32(row) % len(row) for row in visible.numpy()])
        return self._machine.pseudo_likelihood(visible, flipped_unit)
