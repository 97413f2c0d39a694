"""A session for AIF360's AdversarialDebiasing, and its network as plain arrays.

The library needs TensorFlow 1's graph mode and a scope that was never used, and what it fits lives
in a session, which cannot be saved.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit

from fairml.errors import FairMLError
from fairml.predictors import Prediction, Predictor
from fairml.rows import Array, Rows

SCOPE = "fairml"


@contextmanager
def fresh_session() -> Iterator[Any]:
    """A single-threaded session on a graph of its own. Eager mode is untouched outside it."""
    # Imported here so that a saved network predicts without TensorFlow.
    import tensorflow.compat.v1 as tf

    logger = tf.get_logger()
    level = logger.level
    logger.setLevel("ERROR")  # The library calls deprecated functions.
    config = tf.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=-1)
    try:
        with tf.Graph().as_default(), tf.Session(config=config) as session:
            yield session
    finally:
        logger.setLevel(level)


@dataclass(eq=False)
class Network(Predictor):
    hidden_weights: Array
    hidden_bias: Array
    output_weights: Array
    output_bias: Array

    @classmethod
    def of(cls, session: Any) -> Self:
        variables = session.graph.get_collection("trainable_variables", f"{SCOPE}/classifier_model")
        layers = [layer.astype(np.float64) for layer in session.run(variables)]
        if not all(np.isfinite(layer).all() for layer in layers):
            raise FairMLError("AdversarialDebiasing diverged; lower adversary_weight.")
        return cls(*layers)

    def predict(self, rows: Rows) -> Prediction:
        hidden = np.maximum(rows.features @ self.hidden_weights + self.hidden_bias, 0)
        return Prediction.from_scores(
            expit(hidden @ self.output_weights + self.output_bias).ravel()
        )
