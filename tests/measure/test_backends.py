"""The generated `backend_metrics`, and what happens when someone edits it."""

import numpy as np
import pytest
from measure.cases import audit_of, counted, dataset_of, generated_metrics, measured, random_table
from support import BACKENDS, record

from fairml import runtime as fm
from fairml.catalog import METRICS
from fairml.errors import FairMLError

NAMES = [name for name, entry in METRICS.items() if entry.family != "conditional"]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("seed", range(8))
def test_backends_confirm_every_value_on_sparse_weighted_counts(tmp_path, backend, seed):
    table = random_table([9, 14, 25, 300][seed % 4], seed, groups=["a", "b", "c", None])
    table.loc[:1, ["g", "y"]] = [["a", 1], ["b", 0]]
    dataset = dataset_of(table, tmp_path, weight="w", privileged="a" if seed < 6 else None)
    study = audit_of(dataset, *NAMES, ignore_below=fm.SmallGroups(rows=seed % 3 + 1))
    own = measured(table, study).tables["measures"]
    theirs = measured(table, study, generated_metrics(backend, NAMES)).tables["measures"]
    for first, second in zip(own, theirs, strict=True):
        assert second == first | {
            name: pytest.approx(first[name], abs=1e-12) for name in ("value", "low", "high")
        }


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_backend_returns_the_metrics_that_it_has(tmp_path, backend):
    table, returned = random_table(), []
    names = ["accuracy", "disparate_impact", "equalized_odds_difference", "theil_index"]

    def watched(tally):
        returned.append(generated_metrics(backend, names)(tally))
        return returned[-1]

    measured(table, audit_of(dataset_of(table, tmp_path), *names), watched)
    assert [list(values) for values in returned] == [names[: 2 if backend == "aif360" else 3]]


@pytest.mark.parametrize("wrong", [0.75 + 1e-8, np.nan])
def test_a_disagreement_is_an_error(tmp_path, wrong):
    table = counted(["g", "y", "p"], {("a", 1, 1): 2, ("b", 0, 0): 1, ("b", 0, 1): 1})
    with pytest.raises(FairMLError, match=r"accuracy = .* formula gives 0\.75"):
        measured(
            table, audit_of(dataset_of(table, tmp_path), "accuracy"), lambda _: {"accuracy": wrong}
        )


def test_a_value_under_a_new_name_is_reported(tmp_path):
    table = random_table()

    def added(tally):
        return {"true_positives": tally.weight @ (tally.label * tally.decision)}

    result = measured(table, audit_of(dataset_of(table, tmp_path), "accuracy"), added)
    found = record(result.tables, "measures", metric="true_positives")
    assert (found["attribute"], found["value"], found["low"]) == ("g", table.y @ table.p, None)

    unlabelled = table.drop(columns="y")
    result = measured(unlabelled, audit_of(dataset_of(unlabelled, tmp_path)), added)
    assert record(result.tables, "measures")["value"] is None
