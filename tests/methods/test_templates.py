"""The shared templates, on the rows of a study."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import BACKENDS, fit_chain, fit_method, flags_of, planted_rows

from fairml import runtime as fm
from fairml.catalog import MITIGATIONS, auto
from fairml.catalog.entries.own_methods import ENTRIES
from fairml.generators.backends import backend_named
from fairml.methods import NaiveBayes

CASES = [(entry.name, task) for entry in ENTRIES for task in entry.tasks]


def gap(predictor, rows):
    decision = predictor.predict(rows.with_labels(None)).decision
    return abs(decision[rows.side == 1].mean() - decision[rows.side == 0].mean())


@pytest.mark.parametrize(("name", "task"), [case for case in CASES if case[0] != "NaiveBayes"])
def test_defaults_shrink_a_planted_gap(name, task):
    train, validation, test = planted_rows(6000, neither=0.1, task=task)
    unmitigated = fit_method("fairlearn", "Resample", train, validation, alpha=0)
    fitted = fit_chain("fairlearn", name, train, validation)
    assert gap(fitted.predictor, test) < 0.75 * gap(unmitigated, test)
    assert not flags_of(fitted)


@pytest.mark.parametrize(("name", "task"), CASES)
def test_a_saved_predictor_decides_one_row_as_it_does_a_batch(name, task):
    train, validation, test = planted_rows(600, neither=0.1, task=task)
    predictor = fit_method("fairlearn", name, train, validation)
    saved, new = pickle.loads(pickle.dumps(predictor)), test.with_labels(None)
    alone = [saved.predict(new.take(np.array([row]))).decision[0] for row in range(15)]
    assert alone == pytest.approx(predictor.predict(new).decision[:15])


@pytest.mark.parametrize("name", [entry.name for entry in ENTRIES])
def test_rows_of_no_weight_have_no_say(name):
    parts = planted_rows(1500)
    weighted, spoilt = [], []
    for rows in parts[:2]:
        counted = np.arange(len(rows)) % 3 > 0
        weighted.append(rows.with_weights(counted.astype(float)))
        spoilt.append(weighted[-1].with_labels(np.where(counted, rows.y, rows.side)))
    first, second = (fit_method("fairlearn", name, *rows) for rows in (weighted, spoilt))
    assert (first.predict(parts[2]).decision == second.predict(parts[2]).decision).all()


@pytest.mark.parametrize("name", ["LocalMassaging", "LocalPreferentialSampling"])
def test_listings_name_rows_of_the_dataset_and_spare_neither_side(name):
    _, train, _ = planted_rows(neither=0.2)
    fitted = fit_chain("fairlearn", name, train, None, within="region")
    (listing,) = fitted.notes[0].listings.values()
    rows = train.table.loc[listing.index]
    assert len(listing) > 20
    assert listing["stratum"].tolist() == rows["region"].tolist()
    assert listing["group"].tolist() == rows["g"].tolist()
    assert set(listing["group"]) == {"a", "b"}


def test_feature_selection_scores_and_drops_whole_source_columns():
    train, validation, _ = planted_rows()
    fitted = fit_chain("fairlearn", "FairFeatureSelection", train, validation, keep=3, penalty=0)
    (table,) = fitted.notes[0].tables
    assert table.frame["feature"].tolist() == ["merit", "proxy", "region", "noise"]
    kept = [column.name for column in fitted.repaired.columns]
    assert kept == ["merit", "proxy", "region=north", "region=south"]


def test_naive_bayes_reads_a_scaled_one_hot_block_as_one_category():
    train, _, test = planted_rows()
    columns = ["merit", "proxy", "noise", "region"]
    direct = NaiveBayes().fit(train.table[columns], train.y).predict_proba(test.table[columns])
    train, test = (rows.with_features(rows.features * 3 - 1) for rows in (train, test))
    scores = fit_method("fairlearn", "NaiveBayes", train, None).predict(test).score
    assert scores == pytest.approx(direct[:, 1])


def test_naive_bayes_sees_what_an_earlier_step_made_of_the_features():
    train, _, test = planted_rows()
    mixing = np.random.RandomState(0).normal(size=(5, 5))
    train, test = (rows.with_features(rows.features @ mixing) for rows in (train, test))
    direct = NaiveBayes().fit(train.features, train.y).predict_proba(test.features)
    scores = fit_method("fairlearn", "NaiveBayes", train, None).predict(test).score
    assert scores == pytest.approx(direct[:, 1])


def test_a_gap_that_stays_is_flagged():
    train, _, _ = planted_rows()
    swapped = fit_chain(
        "fairlearn", "ModifiedNaiveBayes", replace(train, side=1 - train.side), None
    )
    assert "unprivileged side ahead" in flags_of(swapped)["missed_bound"]
    no_positives = train.with_labels(train.y * (train.side == fm.PRIVILEGED))
    fitted = fit_chain("fairlearn", "Reweighing", no_positives, None, LogisticRegression())
    assert "could not even out b" in flags_of(fitted)["missed_bound"]


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("metric", ["disparate_impact", "equalized_odds_difference", "accuracy"])
@pytest.mark.parametrize("blind", [False, True])
def test_automatic_chains_fit_the_task_and_every_backend(task, metric, blind):
    chains = auto.chains([metric], group_blind=blind, has_prediction=task == "binary")
    assert chains
    for name, arguments in (step for chain in chains for step in chain):
        entry = MITIGATIONS[name]
        assert task in entry.tasks and not entry.needs_sides
        assert not (blind and entry.group_at_decision)
        assert all(entry.parameter(key) for key in arguments)
        assert all(backend_named(backend).method(name) for backend in BACKENDS)
