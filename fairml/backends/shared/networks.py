"""The networks of `fairml.methods`, on the rows of a study."""

from typing import Any

import numpy as np

from fairml.backends.shared import method_inputs
from fairml.predictors import FittedEstimator, Predictor
from fairml.rows import UNKNOWN, Array, Rows
from fairml.steps.learner import Learner


def trained(learner: Learner, network: Any, train: Rows, validation: Rows) -> Predictor:
    import torch

    network.set_params(bins=method_inputs.target_bins(train, network.bins), random_state=train.seed)
    # PyTorch keeps its own count of threads, and its sums must not depend on the number of jobs.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        network.fit(
            train.matrix,
            train.y,
            sensitive_features=_groups(train),
            sample_weight=train.weight,
            validation=(validation.matrix, validation.y, _groups(validation), validation.weight),
        )
    finally:
        torch.set_num_threads(threads)
    if network.epoch_ == network.epochs > 1:
        learner.flag(
            "not_converged",
            f"{type(network).__name__} was still improving when it stopped; allow it more epochs.",
        )
    return FittedEstimator(network, sparse_input=train.is_sparse)


def _groups(rows: Rows) -> Array:
    """Missing where the group is unknown, or too small to be judged."""
    unknown = rows.group == UNKNOWN
    for grouping in rows.groupings:
        if grouping.attributes == rows.attributes:
            unknown = grouping.judged == UNKNOWN
    return np.where(unknown, np.nan, rows.group)
