"""The network of Han, Shen, Cohn, Baldwin and Frermann (2022). It predicts without PyTorch."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import ClassifierTags, RegressorTags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from fairml.errors import FairMLError
from fairml.methods._batches import Shuffled
from fairml.methods._binning import quantile_edges
from fairml.methods._inputs import MISSING, Array, classes_of, codes_of, same_rows, weights_of
from fairml.methods._network_rows import NetworkRows
from fairml.phrases import how_to_install

if TYPE_CHECKING:
    import torch

    from fairml.methods._training import Objective

# The paper's batches of 1,024 make about this many steps of its 30,000 rows.
_STEPS_PER_EPOCH = 30
_SMALLEST_BATCH, _LARGEST_BATCH = 64, 1024
_COUNTS = ("hidden_units", "hidden_layers", "epochs", "patience", "batch_size")


@dataclass(kw_only=True, eq=False, repr=False)
class NeuralNetwork(BaseEstimator):
    """Layers of tanh units and a linear output, trained by Adam. X should be standardised.

    It is a classifier. With `bins` it is a regressor, and y's quantile bins stand in for classes.
    `device` is "cpu", "gpu" or one of PyTorch's names.

    Given `validation`, `fit` keeps the epoch at which the error and `rms_tpr_gap` on those rows
    are together nearest to zero, and stops `patience` epochs after it. Otherwise it keeps the last.

    After `fit`, `layers_` holds each layer's weights and biases, `epoch_` the epoch kept, and
    `distances_` each epoch's distance from the ideal.
    """

    hidden_units: int = 300
    hidden_layers: int = 2
    epochs: int = 50
    patience: int = 10
    batch_size: int | None = None
    learning_rate: float = 0.003
    bins: int | None = None
    device: str = "cpu"
    random_state: Any = None

    _needs_groups: ClassVar[bool] = False

    @same_rows
    def fit(
        self,
        X: Any,
        y: Any,
        *,
        sensitive_features: Any = None,
        sample_weight: Any = None,
        validation: tuple[Any, ...] | None = None,
    ) -> Self:
        """`validation` is `(X, y)`, then optionally those rows' groups, then their weights."""
        self._check_settings()
        from fairml.methods import _training

        device = _training.device_named(self.device)
        self._learn_label(y, weights_of(sample_weight, len(y)))
        rows = self._rows(X, y, sensitive_features, sample_weight, reset=True)
        if self._needs_groups and len(set(np.unique(rows.group)) - {MISSING}) < 2:
            raise FairMLError(
                f"{type(self).__name__} needs sensitive_features with at least two groups."
            )
        # With a stream each, a method of strength 0 trains exactly the plain network.
        seed = check_random_state(self.random_state).randint(2**31)
        for_weights, for_batches, for_method = np.random.default_rng(seed).spawn(3)
        outputs = rows.classes if self.bins is None else 1
        sizes = [rows.X.shape[1], *[self.hidden_units] * self.hidden_layers, outputs]
        suited = int(np.clip(len(rows) // _STEPS_PER_EPOCH, _SMALLEST_BATCH, _LARGEST_BATCH))
        held_out = None if validation is None else self._rows(*validation)
        trained = _training.train(
            _training.Network(sizes, for_weights, device),
            self._objective(rows, for_method, device),
            self._batches(rows, self.batch_size or suited, for_batches),
            held_out,
            epochs=self.epochs,
            patience=self.patience,
            learning_rate=self.learning_rate,
        )
        self.layers_, self.epoch_, self.distances_ = (
            trained.layers,
            trained.epoch,
            trained.distances,
        )
        self._finish(rows, held_out)
        return self

    def predict(self, X: Any) -> Array:
        output = self._output(X)
        if self.bins is None:
            return np.asarray(self.classes_[output.argmax(axis=1)])
        return np.asarray(output[:, 0] * self.spread_ + self.centre_)

    @available_if(lambda self: self.bins is None)
    def predict_proba(self, X: Any) -> Array:
        return np.asarray(special.softmax(self._output(X), axis=1))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, or R² for a continuous label."""
        kind = ClassifierMixin if self.bins is None else RegressorMixin
        return float(kind.score(self, X, y, sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        if self.bins is None:
            return replace(tags, estimator_type="classifier", classifier_tags=ClassifierTags())
        return replace(tags, estimator_type="regressor", regressor_tags=RegressorTags())

    def _objective(
        self, rows: NetworkRows, random: np.random.Generator, device: "torch.device"
    ) -> "Objective":
        from fairml.methods._training import Objective

        return Objective()

    def _batches(self, rows: NetworkRows, size: int, random: np.random.Generator) -> Shuffled:
        return Shuffled(rows, size, random)

    def _finish(self, rows: NetworkRows, held_out: NetworkRows | None) -> None:
        """A method's work on the trained network."""

    def _hidden(self, values: Any) -> Array:
        # In 64 bits, so that a row's batch cannot tip its decision.
        values = values.astype(np.float64)
        for weights, bias in self.layers_[:-1]:
            values = np.tanh(values @ weights + bias)
        return np.asarray(values)

    def _output(self, X: Any) -> Array:
        check_is_fitted(self, "layers_")
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        weights, bias = self.layers_[-1]
        return np.asarray(self._hidden(X) @ weights + bias)

    def _check_settings(self) -> None:
        if find_spec("torch") is None:
            raise FairMLError(f"{type(self).__name__} needs PyTorch. {how_to_install('torch')}")
        for name in _COUNTS:
            if (value := getattr(self, name)) is not None and value < 1:
                raise FairMLError(f"{name} must be at least 1, not {value}.")

    def _learn_label(self, y: Any, weight: Array) -> None:
        if self.bins is None:
            self.classes_: Array = classes_of(y, len(y))[1]
            return
        value = _numbers(y)
        self.centre_ = float(np.average(value, weights=weight))
        self.spread_ = float(np.average((value - self.centre_) ** 2, weights=weight) ** 0.5) or 1.0
        self.edges_: Array = quantile_edges(value, weight, self.bins)

    @same_rows
    def _rows(
        self,
        X: Any,
        y: Any,
        sensitive_features: Any = None,
        sample_weight: Any = None,
        reset: bool = False,
    ) -> NetworkRows:
        X = validate_data(
            self,
            X,
            accept_sparse="csr",
            dtype=np.float32,
            force_writeable=True,
            order="C",
            reset=reset,
        )
        if np.shape(y) != X.shape[:1]:
            raise FairMLError(f"y must hold one value for each of the {X.shape[0]} rows.")
        given = np.zeros(len(y)) if sensitive_features is None else sensitive_features
        group, groups = codes_of(given, "sensitive_features", len(y))
        weight = weights_of(sample_weight, len(y))
        value = edges = None
        if self.bins is None:
            label, classes = pd.Index(self.classes_).get_indexer(np.asarray(y)), len(self.classes_)
        else:
            label, classes = np.searchsorted(self.edges_, _numbers(y)), len(self.edges_) + 1
            value, edges = ((v - self.centre_) / self.spread_ for v in (_numbers(y), self.edges_))
        # Every epoch is equally wrong on a class that training lacks.
        used = np.flatnonzero((weight > 0) & (label != MISSING))
        if not len(used):
            raise FairMLError("No validation row has a class that the training rows have.")
        return NetworkRows(
            X if len(used) == len(y) else X[used],
            label[used],
            classes,
            group[used],
            len(groups),
            weight[used] / weight[used].mean(),
            None if value is None else value[used],
            edges,
        )


def _numbers(y: Any) -> Array:
    value = np.asarray(pd.to_numeric(np.asarray(y), errors="coerce"), np.float64)
    if not np.isfinite(value).all():
        raise FairMLError(
            f"With `bins`, y holds numbers; row {np.argmin(np.isfinite(value))} is none."
        )
    return value
