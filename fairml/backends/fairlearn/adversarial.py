"""Networks for Fairlearn's adversarial estimators, and the trained one as plain arrays.

The networks that the library builds itself ignore its seed and lack a softmax for several classes,
whole-number targets silently become classes, and a fitted estimator cannot be saved.
"""

import math
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from fairml.backends.shared.groups import with_known_group
from fairml.errors import FairMLError
from fairml.predictors import Prediction, Predictor
from fairml.rows import Array, Rows

DEFAULT_WEIGHT = 1.0
# Without `epochs`, there are as many as give this many steps.
DEFAULT_STEPS = 500
PREDICTOR_RATE, ADVERSARY_RATE = 0.001, 0.01
ADVERSARY_UNITS = 16


@dataclass(eq=False)
class Network(Predictor):
    """It predicts without TensorFlow. `classes` is None for a continuous label."""

    layers: list[Array]
    classes: Array | None
    centre: float
    spread: float

    def predict(self, rows: Rows) -> Prediction:
        hidden_weights, hidden_bias, output_weights, output_bias = self.layers
        hidden = np.maximum(rows.features @ hidden_weights + hidden_bias, 0)
        output = hidden @ output_weights + output_bias
        if self.classes is None:
            return Prediction(output[:, 0] * self.spread + self.centre)
        if rows.task == "binary":
            return Prediction.from_scores(expit(output[:, 0]))
        chosen = output.argmax(axis=1) if len(self.classes) > 2 else (output[:, 0] > 0).astype(int)
        return Prediction(self.classes[chosen])


class Game:
    """The `rows` and `target` to fit, and the `settings` of the two networks."""

    def __init__(
        self, train: Rows, hidden_units: int, epochs: int | None, batch_size: int, debias: bool
    ) -> None:
        self.rows = with_known_group(train, "AdversarialDebiasing")
        label = self.rows.y
        if np.ptp(label) == 0:
            raise FairMLError("AdversarialDebiasing needs more than one label value in train.")
        self._classes = None if train.task == "regression" else np.unique(label)
        self._spread = float(label.std())
        # Just off the mean, so that even two equally common values do not become -1 and 1.
        self._centre = float(label.mean()) + self._spread * math.pi / 1000
        self.target = (label - self._centre) / self._spread if self._classes is None else label

        keras = _quiet_keras()
        seeds = keras.random.SeedGenerator(train.seed)
        batches = math.ceil(len(label) / batch_size)
        epochs = epochs or math.ceil(DEFAULT_STEPS / batches)

        def network(units: int, kind: str, classes: Array | None, *first: Any) -> Any:
            start = keras.initializers.GlorotNormal(seeds)
            outputs, activation = _output_layer(classes)
            hidden = keras.layers.Dense(units, kind, kernel_initializer=start)
            output = keras.layers.Dense(outputs, activation, kernel_initializer=start)
            return keras.Sequential([*first, hidden, output])

        def optimizer(rate: float) -> Any:
            # At a constant rate and full momentum, the two networks circle each other for ever.
            decaying = keras.optimizers.schedules.CosineDecay(rate, epochs * batches)
            return keras.optimizers.Adam(decaying, beta_1=0.5)

        # A weight of 0 still bends the predictor's steps, so the adversary is blinded instead.
        blindfold = [] if debias else [keras.layers.Rescaling(0.0)]
        groups = np.unique(self.rows.group)
        self.settings = {
            "backend": "tensorflow",
            "predictor_model": network(hidden_units, "relu", self._classes),
            # On its one input, ReLU units die, and the adversary with them.
            "adversary_model": network(ADVERSARY_UNITS, "tanh", groups, *blindfold),
            "predictor_optimizer": optimizer(PREDICTOR_RATE),
            "adversary_optimizer": optimizer(ADVERSARY_RATE),
            "epochs": epochs,
            "batch_size": batch_size,
            "shuffle": True,
            "random_state": train.seed,
        }

    def trained(self) -> Network:
        layers = [w.astype(np.float64) for w in self.settings["predictor_model"].get_weights()]
        if not all(np.isfinite(layer).all() for layer in layers):
            raise FairMLError("AdversarialDebiasing diverged; lower adversary_weight.")
        return Network(layers, self._classes, self._centre, self._spread)


def _output_layer(classes: Array | None) -> tuple[int, str]:
    if classes is None:
        return 1, "linear"
    return (1, "sigmoid") if len(classes) == 2 else (len(classes), "softmax")


def _quiet_keras() -> Any:
    """Imported only for fitting, on one thread, so that sums are always taken in one order."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
    import keras

    return keras
