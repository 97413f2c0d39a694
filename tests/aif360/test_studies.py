"""AIF360's example studies, against the figures that its notebooks publish."""

import runpy

import numpy as np
import pandas as pd
import pytest
from aif360.datasets import meps_dataset_panel19_fy2015, meps_dataset_panel21_fy2016
from support import ROOT, record, records, run_model

from fairml.generators.backends import backend_named

published = runpy.run_path(str(ROOT / "tools" / "published.py"))
MODELS, STUDIES = published["MODELS"], published["STUDIES"]
EXTRAS = {
    "adversarial_debiasing": "AdversarialDebiasing",
    "disparate_impact_remover": "DisparateImpactRemover",
    "lime": "Explain",
    "optim_data_preproc": "OptimizedPreprocessing",
    "optim_preproc_adult": "OptimizedPreprocessing",
}


def text_of(model):
    return (MODELS / f"{model}.fairml").read_text(encoding="utf-8")


def assert_all_ran(results):
    assert {variant["status"] for variant in results["variants"]} == {"ok"}
    assert not any(study["failures"] for study in results["studies"])


def test_the_16_models_take_at_most_12_percent_of_the_notebooks_lines():
    assert {path.stem for path in MODELS.glob("*.fairml")} == set(STUDIES)
    assert (len(STUDIES), sum(study["lines"] for study in STUDIES.values())) == (16, 2246)
    assert sum(published["code_lines"](text_of(model), "//") for model in STUDIES) <= 0.12 * 2246


@pytest.mark.parametrize(
    ("value", "verdict"), [(-0.1705, "agrees"), (-0.176, "differs"), (0.169905, "differs")]
)
def test_a_seeded_figure_gets_no_allowance_for_sampling(value, verdict):
    common = {"metric": "statistical_parity_difference", "repeat": 0, "low": -1, "high": 1}
    measures = [
        {**common, "variant": "Training labels", "value": value},
        {**common, "variant": "Training labels + Reweighing", "value": 0.0},
    ]
    before, _ = published["figures"]("credit_scoring", {"measures": measures})
    assert before.verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        pytest.param(model, marks=[pytest.mark.heavy] * (model in EXTRAS))
        for model in STUDIES
        if model != "medical_expenditure"
    ],
)
def test_a_study_gives_the_published_figures_or_has_a_cause(public_data, tmp_path, model):
    for extra in backend_named("aif360").method(EXTRAS[model]).extras if model in EXTRAS else ():
        pytest.importorskip(extra)
    results = run_model(text_of(model), tmp_path, "aif360")
    assert_all_ran(results)
    for figure in published["figures"](model, results):
        if figure.verdict == "differs":
            assert figure.cause, figure
            assert figure.within[0] <= figure.ours <= figure.within[1], figure


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dataset", "rows", "width"),
    [
        ("adult_default", 45_222, 98),
        ("adult_recipe", 48_842, 18),
        ("german_default", 1000, 58),
        ("german_recipe", 1000, 11),
        # AIF360 has 401: it keeps three pairs of charges apart that differ in case or spacing.
        ("compas_default", 6167, 398),
        ("compas_recipe", 5278, 10),
    ],
)
def test_a_preparation_has_the_shape_of_aif360s(public_data, tmp_path, dataset, rows, width):
    from fairml.api.scripts import script_for
    from fairml.data import Encoder, load

    model = tmp_path / "model.fairml"
    model.write_text(f"import std.aif360 experiment e on {dataset} {{}}")
    script = script_for(model, "aif360", tmp_path)
    namespace = {"__name__": "generated", "__file__": str(script.path)}
    exec(script.text, namespace)
    data = load(namespace["PROJECT"].studies[0].dataset)
    everyone = np.arange(len(data))
    encoded = Encoder.fit(data, everyone, [("sex",)], None, 0).rows(data, everyone)
    assert encoded.features.shape == (rows, width)


# The tables of demo_reweighing_preproc: balanced accuracy, disparate impact and average odds.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("dataset", "attribute", "before", "after"),
    [
        ("german_recipe", "sex", (0.6524, 0.9948, 0.0071), (0.6460, 1.0852, 0.0550)),
        ("german_recipe", "age", (0.6524, 0.3824, -0.3278), None),
        ("compas_recipe", "sex", (0.6774, 0.6631, -0.2439), (0.6562, 0.8342, -0.0946)),
        ("compas_recipe", "race", (0.6774, 0.6600, -0.1927), None),
    ],
)
def test_the_other_recipes_give_the_published_tables(
    public_data, tmp_path, dataset, attribute, before, after
):
    """Where `after` is absent, the notebook's rescaling of the test part changes it."""
    text = text_of("reweighing_preproc").replace("adult_recipe_data_first", dataset)
    results = run_model(text.replace("protect sex", f"protect {attribute}"), tmp_path, "aif360")
    for mitigation, expected in ((None, before), ("Reweighing", after)):
        where = {"split": "test", "mitigation": mitigation, "side_effect": False}
        metrics = ("balanced_accuracy", "disparate_impact", "average_odds_difference")
        ours = [record(results, "measures", metric=name, **where)["value"] for name in metrics]
        assert expected is None or ours == pytest.approx(expected, abs=0.005)


def survey(year, panels, n=2400):
    """A made-up table with the columns that AIF360 reads from a year of MEPS."""
    random = np.random.RandomState(year)
    answers = (
        "REGION53 MARRY53X FTSTU53X ACTDTY53 HONRDC53 RTHLTH53 MNHLTH53 HIBPDX CHDDX ANGIDX MIDX "
        "OHRTDX STRKDX EMPHDX CHBRON53 CHOLDX CANCERDX DIABDX JTPAIN53 ARTHDX ARTHTYPE ASTHDX "
        "ADHDADDX PREGNT53 WLKLIM53 ACTLIM53 SOCLIM53 COGLIM53 DFHEAR42 DFSEE42 ADSMOK42 PHQ242 "
        f"EMPST53 EDUCYR HIDEG POVCAT{year} INSCOV{year}"
    )
    table = pd.DataFrame(
        {
            name: random.choice([-9, -1, 1, 2], n, p=[0.003, 0.03, 0.467, 0.5])
            for name in answers.split()
        }
    )
    ranges = {"SEX": (1, 3), "RACEV2X": (1, 3), "HISPANX": (1, 3), "AGE53X": (-1, 86)}
    ranges |= {"PCS42": (-1, 70), "MCS42": (-1, 70), "K6SUM42": (-1, 25)}
    table = table.assign(**{name: random.randint(*ends, n) for name, ends in ranges.items()})
    white = (table["RACEV2X"] == 1) & (table["HISPANX"] == 2)
    need = 0.8 + 0.5 * white + table["AGE53X"] / 70
    for care in ("OBTOTV", "OPTOTV", "ERTOT", "IPNGTD", "HHTOTD"):
        table[f"{care}{year}"] = random.poisson(need)
    table[f"PERWT{year}F"] = random.uniform(500, 20_000, n).round(2) * (random.rand(n) > 0.03)
    return table.assign(PANEL=random.choice(panels, n))


@pytest.fixture
def surveys(tmp_path):
    tables = {"h181.csv": survey(15, [19, 20]), "h192.csv": survey(16, [20, 21])}
    for name, table in tables.items():
        table.to_csv(tmp_path / name, index=False)
    return tables


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("panel", "file", "weight", "library"),
    [
        (19, "h181.csv", "PERWT15F", meps_dataset_panel19_fy2015),
        (21, "h192.csv", "PERWT16F", meps_dataset_panel21_fy2016),
    ],
)
def test_meps_is_prepared_as_aif360_prepares_it(tmp_path, surveys, panel, file, weight, library):
    direct = library.default_preprocessing(surveys[file].copy())
    datasets = text_of("medical_expenditure").partition("\nexperiment")[0]
    results = run_model(f"{datasets} audit a on panel_{panel} {{}}", tmp_path, "aif360")
    for race, rows in direct.groupby("RACE"):
        group = record(results, "groups", group=race)
        assert group["rows"] == len(rows)
        rate = np.average(rows["UTILIZATION"], weights=rows[weight])
        assert group["selection_rate"] == pytest.approx(rate)


@pytest.mark.heavy
def test_the_meps_study_runs_on_a_table_of_that_shape(tmp_path, surveys):
    pytest.importorskip("lime")
    results = run_model(text_of("medical_expenditure"), tmp_path, "aif360")
    assert_all_ran(results)
    ours = {
        (each.row, each.name): each.ours
        for each in published["figures"]("medical_expenditure", results)
    }
    assert ours["Logistic regression", "disparate_impact"] < ours["Reweighed", "disparate_impact"]
    assert len(records(results, "details", split="test on panel_20")) == 2
