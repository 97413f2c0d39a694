"""Methods that neither AIF360 nor Fairlearn has, in scikit-learn's style."""

from fairml.methods._conditional import LocalMassaging, LocalPreferentialSampling
from fairml.methods._feature_selection import FairFeatureSelection
from fairml.methods._group_thresholds import Bound, GroupThresholds
from fairml.methods._naive_bayes import (
    LatentNaiveBayes,
    ModifiedNaiveBayes,
    NaiveBayes,
    TwoNaiveBayes,
)
from fairml.methods._nullspace import NullspaceProjection
from fairml.methods._resample import Resample
from fairml.methods._reweighing import Reweighing

__all__ = [
    "Bound",
    "FairFeatureSelection",
    "GroupThresholds",
    "LatentNaiveBayes",
    "LocalMassaging",
    "LocalPreferentialSampling",
    "ModifiedNaiveBayes",
    "NaiveBayes",
    "NullspaceProjection",
    "Resample",
    "Reweighing",
    "TwoNaiveBayes",
]
