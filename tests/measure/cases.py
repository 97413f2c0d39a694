"""Small tables, and the shortest ways to measure them."""

import numpy as np
import pandas as pd
from support import record, run_model

from fairml import runtime as fm
from fairml.data import load_for
from fairml.generators.backends import backend_named
from fairml.measure import measure


def counted(columns, counts):
    """A table in which each key of `counts` is a row, repeated that often."""
    return pd.DataFrame([row for row, n in counts.items() for _ in range(n)], columns=columns)


def random_table(n=400, seed=0, groups=("a", "b", "c")):
    """Groups `g`, strata `job`, labels `y`, scores `s`, decisions `p` and weights `w`."""
    random = np.random.RandomState(seed)
    g = random.choice(groups, n)
    merit = random.normal(size=n) + 0.6 * (g == "a")
    s = (1 / (1 + np.exp(-merit))).round(2)
    y = (merit + random.logistic(size=n) > 0).astype(int)
    job, w = random.choice(["clerk", "nurse"], n), random.uniform(0.2, 3, n).round(3)
    return pd.DataFrame({"g": g, "job": job, "y": y, "s": s, "p": (s > 0.5).astype(int), "w": w})


def dataset_of(table, folder, *, privileged="a", task="binary", **clauses):
    """The table as a file with its label in `y`, if it has one, and its groups in `g`."""
    path = folder / "table.csv"
    table.to_csv(path, index=False)
    favorable = fm.OneOf(1) if task == "binary" else None
    defaults = {
        "sources": [fm.Source(path)],
        "label": fm.Label("y", favorable=favorable, task=task) if "y" in table else None,
        "protected": [fm.Protected("g", privileged=privileged and fm.OneOf(privileged))],
    }
    return fm.Dataset(name="table", **defaults | clauses)


def audit_of(dataset, *metrics, **clauses):
    named = [fm.Metric(metric) if isinstance(metric, str) else metric for metric in metrics]
    return fm.Audit(name="audit", dataset=dataset, metrics=named, **{"protect": [("g",)]} | clauses)


def measured(table, study, backend_metrics=None, **options):
    """Judges the decisions in `p`, with the scores in `s`; without `p`, the labels."""
    data = load_for(study, features=False)
    score = table["s"].to_numpy() if "s" in table else None
    prediction = fm.Prediction(table["p"].to_numpy(), score) if "p" in table else None
    everyone = np.arange(len(table))
    return measure(
        data, everyone, prediction, study=study, backend_metrics=backend_metrics, seed=0, **options
    )


def generated_metrics(backend, names):
    """The `backend_metrics` function that the backend writes for these metrics."""
    namespace, chosen = {}, backend_named(backend)
    code = chosen.templates.get_template("metrics.py.j2").render(metrics=names)
    exec(f"{chosen.first_import}\n{code}", namespace)
    return namespace["backend_metrics"]


def audit(folder, table, dataset, clauses, backend="fairlearn"):
    """The results of an audit of the table, from the clauses of its dataset and its study."""
    table.to_csv(folder / "table.csv", index=False)
    text = f'dataset d {{ source "table.csv" {dataset} }} audit a on d {{ {clauses} }}'
    return run_model(text, folder, backend)


def value(results, metric, **where):
    return record(results, "measures", metric=metric, **where)["value"]


def selections(**groups):
    """Decisions alone: each group's count of selected rows and of all rows."""
    counts = {(g, p): k if p else n - k for g, (k, n) in groups.items() for p in (1, 0)}
    return counted(["g", "p"], counts)
