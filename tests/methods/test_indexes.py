"""Rows are paired by position, so pandas arguments must agree on their index."""

import numpy as np
import pandas as pd
import pytest

from fairml import methods
from fairml.errors import FairMLError

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(200, 2)), index=RANDOM.permutation(200), columns=["a", "b"])
Y = (X["a"] > 0).astype(int)
GROUP = (X["b"] > 0).astype(int)


@pytest.mark.parametrize(
    "call",
    [
        methods.Reweighing().fit,
        methods.Resample().fit_resample,
        methods.LocalMassaging().fit_resample,
        methods.LocalPreferentialSampling().fit_resample,
        methods.FairFeatureSelection().fit,
        methods.NullspaceProjection().fit,
        methods.TwoNaiveBayes().fit,
    ],
)
def test_groups_in_another_order_are_refused(call):
    with pytest.raises(FairMLError, match=r"sensitive_features\.loc\[X\.index\]"):
        call(X, Y, sensitive_features=GROUP.sort_index())
    call(X, Y, sensitive_features=GROUP.sort_index().loc[X.index])
    call(X, Y, sensitive_features=GROUP.to_numpy())


def test_they_are_refused_when_deciding_too():
    bayes = methods.TwoNaiveBayes().fit(X, Y, sensitive_features=GROUP)
    with pytest.raises(FairMLError, match="index of sensitive_features differs"):
        bayes.predict(X, sensitive_features=GROUP.sort_index())
