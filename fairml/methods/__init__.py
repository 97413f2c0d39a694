"""Methods that neither AIF360 nor Fairlearn has, in scikit-learn's style."""

from fairml.methods._conditional import LocalMassaging, LocalPreferentialSampling
from fairml.methods._debiased_networks import EO_CLA, EO_GLB, INLP, Adv, DAdv, FairBatch
from fairml.methods._feature_selection import FairFeatureSelection
from fairml.methods._group_thresholds import Bound, GroupThresholds
from fairml.methods._leace import LEACE
from fairml.methods._membership import Membership
from fairml.methods._naive_bayes import (
    LatentNaiveBayes,
    ModifiedNaiveBayes,
    NaiveBayes,
    TwoNaiveBayes,
)
from fairml.methods._network import NeuralNetwork
from fairml.methods._nullspace import NullspaceProjection
from fairml.methods._resample import Resample
from fairml.methods._reweighing import Reweighing
from fairml.methods._search_estimators import FairRefit, GroupShifts
from fairml.methods._search_report import SearchReport

__all__ = [
    "EO_CLA",
    "EO_GLB",
    "INLP",
    "LEACE",
    "Adv",
    "Bound",
    "DAdv",
    "FairBatch",
    "FairFeatureSelection",
    "FairRefit",
    "GroupShifts",
    "GroupThresholds",
    "LatentNaiveBayes",
    "LocalMassaging",
    "LocalPreferentialSampling",
    "Membership",
    "ModifiedNaiveBayes",
    "NaiveBayes",
    "NeuralNetwork",
    "NullspaceProjection",
    "Resample",
    "Reweighing",
    "SearchReport",
    "TwoNaiveBayes",
]
