"""What every AIF360 method owes the process that it runs in."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import fit_method


def heavy(name, module, **arguments):
    return pytest.param(name, arguments, module, marks=pytest.mark.heavy, id=name)


def light(name, **arguments):
    return pytest.param(name, arguments, "aif360", id=name)


METHODS = [
    light("Reweighing"),
    light("ExponentiatedGradient"),
    light("GridSearch", grid_size=5),
    light("EqualizedOdds"),
    light("RejectOption"),
    light("CalibratedEqualizedOdds"),
    light("LFR", max_iter=200),
    light("PrejudiceRemover"),
    light("MetaFairClassifier", tau=0.1),
    light("GerryFair", max_iter=10),
    heavy("DisparateImpactRemover", "BlackBoxAuditing"),
    heavy("OptimizedPreprocessing", "cvxpy", costs=[["region", 1]]),
    heavy("AdversarialDebiasing", "tensorflow", epochs=5),
]


@pytest.mark.parametrize(("name", "arguments", "module"), METHODS)
def test_a_method_is_silent_saves_and_scores_rows_alone(
    mixed_parts, capfd, name, arguments, module
):
    pytest.importorskip(module)
    train, validation, test = mixed_parts
    test = test.take(np.arange(40)).with_labels(None)
    np.random.seed(7)
    predictor = fit_method("aif360", name, train, validation, **arguments)
    together = predictor.predict(test).decision
    assert np.random.random() == np.random.RandomState(7).random()
    assert capfd.readouterr() == ("", "")

    saved = pickle.dumps(predictor)
    for rows in (train, validation):
        assert not any(rows.y.astype(kind).tobytes() in saved for kind in (np.int64, np.float64))
    loaded = pickle.loads(saved)
    alone = [loaded.predict(test.take(np.array([row]))).decision[0] for row in range(len(test))]
    assert_array_equal(alone, together)


def test_importing_the_adapters_is_silent_and_leaves_logging_alone():
    code = (
        "import logging, sys\n"
        "from fairml.backends import aif360 as adapters\n"
        "import aif360.algorithms.preprocessing, aif360.algorithms.postprocessing\n"
        "assert not logging.root.handlers and not logging.root.manager.disable\n"
        "assert 'cvxpy' not in sys.modules\n"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
