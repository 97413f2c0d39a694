"""What the first release really saved opens today, and decides as it did.

Pickles hold for one set of library versions, so that release's code makes them for each run.
"""

import io
import os
import pickle
import pickletools
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from stored.pickled import DERIVES
from support import planted_table

import fairml
from fairml import report
from fairml.results import read_results

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RELEASE = "2c44575"
BINARY = 'label hired favorable "yes" protected sex privileged "male" drop level'
FAIREST = "select min statistical_parity_difference"


def mitigated(backend, *calls):
    study = "classifier LogisticRegression mitigation {} " + FAIREST
    return {
        f"{backend}-{place}{call[:9]}": (BINARY, study.format(call))
        for place, call in enumerate(calls)
    }


QUICK = {
    "fairlearn-derives": (
        BINARY + DERIVES,
        "classifier LinearSVC threshold 0.4 select max accuracy",
    ),
    "fairlearn-conditions": (
        "label merit favorable > 0 protected proxy privileged in 0..9 drop hired, level "
        "sample 1000 split 3 folds with validation",
        "classifier LogisticRegression scale standard select max accuracy",
    ),
    "fairlearn-classes": (
        "label level multiclass protected sex",
        "classifier NaiveBayes select max accuracy",
    ),
    "fairlearn-numbers": (
        "label merit continuous protected sex",
        "regressor LinearRegression prepare CorrelationRemover select min mean_squared_error",
    ),
    "fairlearn-draws": (
        BINARY,
        f"classifier LogisticRegression mitigation EqualizedOdds {FAIREST}",
    ),
}
EVERY = {
    **QUICK,
    **mitigated(
        "fairlearn",
        *("AdversarialDebiasing", "ExponentiatedGradient", "FairFeatureSelection", "GridSearch"),
        *("GroupThresholds", "LFR", "NullspaceProjection", "ThresholdOptimizer"),
    ),
    **mitigated(
        "aif360",
        *("AdversarialDebiasing", "DisparateImpactRemover"),
        *("EqualizedOdds", "ExponentiatedGradient", "GerryFair", "LFR", "MetaFairClassifier"),
        *("MetaFairClassifier(constraint = false_discovery_rate_parity)", "OptimizedPreprocessing"),
        *("PrejudiceRemover", "RejectOption"),
    ),
    "aif360-calibrated": (
        BINARY,
        "classifier LogisticRegression mitigation CalibratedEqualizedOdds(cost = false_positives) "
        "select min generalized_false_positive_rate_difference",
    ),
    **{
        f"fairlearn-{name}": (BINARY, f"classifier {name} {FAIREST}")
        for name in ("LatentNaiveBayes", "ModifiedNaiveBayes", "TwoNaiveBayes")
    },
}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    archive = subprocess.run(
        ["git", "archive", RELEASE], cwd=Path(__file__).parents[2], capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="tar")
    return folder


def saved_by(release, cases, folder):
    table = planted_table(2000)
    table = table.assign(
        level=np.digitize(table["merit"], [-1, 1]),
        applied=np.datetime64("2024-01-01") + table.index.to_numpy() % 60,
        origin=pd.Series(table["region"].to_numpy()[::-1]).where(table.index % 9 > 0),
        insured=table.index % 3 > 0,
        sex=table["sex"].where(table.index % 20 > 0, "Unknown"),
        id=[f"A{row}" for row in table.index],
    )
    table[:1500].to_csv(folder / "people.csv", index=False)
    table[1500:].to_csv(folder / "new.csv", index=False)
    for name, (dataset, study) in cases.items():
        narrow = " features merit, proxy" * (name not in QUICK)
        (folder / f"{name}.fairml").write_text(
            f'dataset d {{ source "people.csv" {dataset}{narrow} }} experiment e on d {{ {study} }}'
        )
    script = Path(__file__).with_name("save_with_release.py")
    environment = os.environ | {"PYTHONPATH": str(release)}
    subprocess.run([sys.executable, script, folder], env=environment, cwd=folder, check=True)
    return [folder / name for name in cases]


def assert_opens_whole(output):
    model = fairml.load(output)
    assert model.manifest["format"] == 1
    expected = pd.read_parquet(output / "decisions.parquet")
    for each in (model, pickle.loads(pickle.dumps(model))):
        decided = each.predict(output.parent / "new.csv")
        pd.testing.assert_frame_equal(decided, expected, rtol=1e-12, obj=output.name)
    page = report.pages(read_results(output / "results.json"))["report.html"]
    assert "sex" in page or "proxy" in page


def test_its_variants_decide_as_they_did(release, tmp_path):
    for output in saved_by(release, QUICK, tmp_path):
        assert_opens_whole(output)


@pytest.mark.heavy
def test_so_does_a_variant_of_every_class_that_it_saved(release, tmp_path):
    for module in ("tensorflow", "cvxpy", "BlackBoxAuditing"):
        pytest.importorskip(module)
    found = set()
    for output in saved_by(release, EVERY, tmp_path):
        assert_opens_whole(output)
        pickled = (output / "models" / "e" / "predictor.pkl").read_bytes()
        found |= {text for _, text, _ in pickletools.genops(pickled) if isinstance(text, str)}
    listed = (release / "tests" / "stored" / "pickled_names.txt").read_text().splitlines()
    places = [line.split()[0].split(":") for line in listed]
    assert [place for place in places if not found.issuperset(place)] == []
