"""An experiment refuses the misread predictions that an audit refuses."""

import numpy as np
import pandas as pd
import pytest

import fairml


@pytest.mark.parametrize(
    ("test", "complaint"), [("< 50", "upside down"), (">= 0.6", "suits a probability")]
)
def test_a_misread_prediction_is_no_variant(test, complaint):
    points = np.arange(400) % 100
    table = pd.DataFrame({"points": points, "y": points > 45, "g": np.arange(400) % 3 == 0})
    model = f"""
    dataset d {{ label y favorable true  protected g privileged true }}
    experiment e on d {{ prediction points favorable {test} }}"""
    with pytest.raises(fairml.FairMLError, match=complaint):
        fairml.run(model, data={"d": table}, jobs=1)
