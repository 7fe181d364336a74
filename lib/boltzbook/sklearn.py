"""A scikit-learn transformer that can stand where `BernoulliRBM` stood."""

import math
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from boltzbook.data.rows import as_rows
from boltzbook.errors import BoltzbookError, require_choice, require_count
from boltzbook.evaluation import Estimate, log_partition, variational_bound
from boltzbook.models import DBM, DRBN, RBM
from boltzbook.sampling import features, mean_field
from boltzbook.sampling.inference import CHUNK
from boltzbook.training import fit


class BoltzmannTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The hidden means of an RBM, DBM or DRBN, as features of data that run from 0 to 1.

    Args:
        n_components: the number of hidden units, or one number for each hidden layer.
        model: "rbm", "dbm" or "drbn". A DBM with one hidden layer is an RBM.
        layer: the hidden layer to give, from 1, or -1 for the top; by default, all side by side.
        updates: the length of training.
        n_iter: its length in passes over the data, in place of `updates`.
        batch_size: rows in each update.
        learning_rate: a rate for plain gradient ascent; by default `fit` chooses the optimiser.
        verbose: show a progress bar.
        random_state: a seed, a `RandomState` or None, as elsewhere in scikit-learn.

    After `fit`, `model_` is the Boltzbook model.
    """

    def __init__(
        self,
        n_components: int | Sequence[int] = 256,
        *,
        model: str = "dbm",
        layer: int | None = None,
        updates: int = 2000,
        n_iter: int | None = None,
        batch_size: int = 128,
        learning_rate: float | None = None,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.model = model
        self.layer = layer
        self.updates = updates
        self.n_iter = n_iter
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train a new model on the rows of `X`."""
        rows = self._rows(X, reset=True)
        hidden = np.ravel(self.n_components).tolist()
        require_choice("model", self.model, ("rbm", "dbm", "drbn"))
        require_count("batch_size", self.batch_size)
        if self.model == "rbm" and len(hidden) != 1:
            raise BoltzbookError('an RBM has one hidden layer; for more, use model="dbm" or "drbn"')
        if self.layer not in (None, -1, *range(1, len(hidden) + 1)):
            raise BoltzbookError(f"layer must be from 1 to {len(hidden)} or -1, not {self.layer!r}")
        options: dict[str, Any] = {"updates": self.updates, "batch_size": self.batch_size}
        if self.n_iter is not None:
            require_count("n_iter", self.n_iter)
            options["updates"] = self.n_iter * math.ceil(len(rows) / self.batch_size)
        if self.learning_rate is not None:  # BernoulliRBM's rates are far too large for Adam
            options |= {"optimiser": "sgd", "rate": self.learning_rate}

        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        layers = [rows.shape[1], *hidden]
        if self.model == "rbm":
            model: DBM | DRBN = RBM(*layers, seed=seed)
        else:
            model = (DBM if self.model == "dbm" else DRBN)(layers, seed=seed)
        self.model_ = fit(model, rows, seed=seed, progress=bool(self.verbose), **options)
        self._n_features_out = sum(self._chosen(hidden))
        self.__dict__.pop("_log_z", None)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The hidden means, (N, units), as float32."""
        check_is_fitted(self, "model_")
        return torch.cat(self._chosen(features(self.model_, self._rows(X))), 1).numpy()

    def score_samples(self, X: Any) -> np.ndarray:
        """log p of each binary row in nats: for a deep DBM, its variational lower bound.

        Unlike `BernoulliRBM`'s pseudo-likelihood it is normalised, so it compares models. The first
        call finds log Z, exactly or by AIS. A DRBN has no likelihood, and raises an error.
        """
        check_is_fitted(self, "model_")
        rows, z, model = as_rows(self._rows(X), binary=True), self._log_z, self.model_
        assert isinstance(model, DBM)
        if not z.settled:
            warnings.warn(f"log Z is unreliable: {z}", ConvergenceWarning, stacklevel=2)
        # Mean field is exact with one hidden layer, where the bound is therefore the value.
        bounds = [variational_bound(model, mean_field(model, v)) for v in rows.split(CHUNK)]
        return torch.cat(bounds).double().numpy() - z.value

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`, which is what `GridSearchCV` maximises by default."""
        return float(self.score_samples(X).mean())

    @property
    def components_(self) -> np.ndarray:
        """The first hidden layer's weights, (units, n_features)."""
        return self.model_.weights[0].T.numpy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @cached_property
    def _log_z(self) -> Estimate:
        return log_partition(self.model_, steps=None)

    def _chosen(self, layers: list[Any]) -> list[Any]:
        return layers if self.layer is None else [layers[max(self.layer - 1, -1)]]

    def _rows(self, X: Any, reset: bool = False) -> torch.Tensor:
        X = validate_data(self, X, reset=reset, accept_sparse="csr")
        X = X.toarray() if issparse(X) else X
        if X.dtype.kind == "f":
            # A scaler overshoots by rounding, and on new rows here and there by more. Data on
            # another scale altogether are left as they are, to be refused.
            beyond = np.count_nonzero((X < -1e-6) | (X > 1 + 1e-6))
            if beyond <= (0 if reset else np.count_nonzero(X) / 4):
                X = X.clip(0, 1)
        return as_rows(X)
