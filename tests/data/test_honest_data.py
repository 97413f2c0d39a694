"""The guards are quiet on public data, except where they are right."""

import pytest
from declaring import declared_studies
from support import SAMPLES, run_model

from fairml.data import label_leaks, load, load_for, split
from fairml.errors import FairMLError
from fairml.plan import plan_file
from fairml.spec import Experiment

pytestmark = pytest.mark.slow


def numbered(count):
    return "columns " + ", ".join(f"c{n}" for n in range(1, count + 1))


# The file, with its label and groups.
PUBLIC = {
    "german": (
        "german.data",
        f"{numbered(21)} label c21 favorable 1 protected c13 privileged >= 25",
    ),
    "adult": (
        "adult.data",
        f'{numbered(15)} label c15 favorable ">50K" protected c10 privileged "Male" protected c9',
    ),
    "compas": (
        "compas-scores-two-years.csv",
        'label two_year_recid favorable 0 protected sex privileged "Female" protected race',
    ),
    "bank": (
        "bank-additional.csv",
        'label y favorable "yes" protected age privileged >= 25 protected marital',
    ),
    "maths": ("student-mat.csv", 'label G3 favorable >= 10 protected sex privileged "M"'),
    "portuguese": ("student-por.csv", 'label G3 continuous protected sex privileged "M"'),
    "law": ("law_data.csv", "label first_pf favorable 1 protected sex privileged 2 protected race"),
    "cmc": ("cmc.data", f"{numbered(10)} label c10 multiclass protected c5"),
    "drugs": ("drug_consumption.data", f"{numbered(32)} label c19 multiclass protected c3"),
    "crime": (
        "communities.data",
        f'{numbered(128)} missing "?" label c128 continuous protected c8 privileged <= 0.06',
    ),
    "ricci": ("ricci.csv", 'label Combine favorable >= 70 protected Race privileged "W"'),
    "credit": (
        "UCI_Credit_Card.csv",
        "label `default.payment.next.month` favorable 0 protected SEX privileged 1",
    ),
    "census": (
        "ACSIncome.test.parquet",
        "label PINCP favorable 1 protected SEX privileged 1 protected RAC1P",
    ),
    "tweets": ("tweets.csv", 'label toxic favorable "no" protected dialect privileged "white"'),
}
# Arrests after the assessment, and the finer label from which `toxic` was made.
LEAKS = {"compas": ["is_recid", "r_charge_degree", "r_charge_desc"], "tweets": ["category"]}


@pytest.mark.parametrize("name", PUBLIC)
def test_an_audit_and_an_experiment_need_no_further_clause(study, public_data, tmp_path, name):
    file, clauses = PUBLIC[name]
    dataset = f'dataset d {{ source "{public_data / file}" {clauses} %s }}'
    kind = "regressor Ridge" if "continuous" in clauses else "classifier DecisionTreeClassifier"
    first = clauses.split("protected ")[1].split()[0]
    studies = f"experiment e on d {{ protect {first} {kind} }} audit a on d {{ }}"
    experiment = study(dataset % "" + studies)
    data = load(experiment.dataset)
    assert (label_leaks(data), data.copies) == (LEAKS.get(name, []), {})
    cure = "text text " * (name == "tweets")
    if name in LEAKS:
        with pytest.raises(FairMLError, match="nearly give"):
            load_for(experiment)
        cure += f"drop {', '.join(LEAKS[name])}"
    for seed in range(3):
        split(data, seed, experiment.protect)
    results = run_model(dataset % cure + studies, tmp_path)
    assert {variant["status"] for variant in results["variants"]} == {"ok"}


@pytest.mark.parametrize("sample", sorted(SAMPLES.rglob("*.fairml")), ids=lambda path: path.stem)
def test_no_guard_touches_a_sample(sample, public_data):
    plan = plan_file(sample)
    if not all(dataset.sources for dataset in plan.datasets) or "medical" in sample.stem:
        pytest.skip("Its data comes from the user")
    for study in declared_studies(plan):
        data = load_for(study)
        assert set(data.copies) <= set(data.roles.listed)
        if isinstance(study, Experiment):
            split(data, study.seed, study.protect, study.ignore_below)
