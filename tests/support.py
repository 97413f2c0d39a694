"""Helpers that tests of several areas share."""

from pathlib import Path

import numpy as np
import pandas as pd

from fairml import runtime as fm
from fairml.catalog import MITIGATIONS
from fairml.generators.backends import backend_named
from fairml.rows import Groups
from fairml.steps.learner import Goal

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
BACKENDS = ("aif360", "fairlearn")


def planted_rows(n=3000, seed=0, neither=0.0, task="binary"):
    """Train, validation and test rows whose labels favour group "a" over "b".

    The features are a merit, a proxy of the group, noise and a two-level category. A share
    `neither` of the rows is split between a third group, "c", and an unknown one.
    """
    random = np.random.RandomState(seed)
    shares = [(1 - neither) * 0.55, (1 - neither) * 0.45, neither / 2, neither / 2]
    group = random.choice([0, 1, 2, fm.UNKNOWN], n, p=shares)
    side = np.select([group == 0, group == 1], [fm.PRIVILEGED, fm.UNPRIVILEGED], fm.NEITHER)
    favoured = (group == 0) - 0.5
    merit, noise = random.normal(size=(2, n))
    proxy = 1.5 * favoured + 0.7 * random.normal(size=n)
    north = random.uniform(size=n) < 0.5 + 0.3 * favoured
    latent = 1.5 * merit + 1.6 * favoured + 0.3 * north + 0.8 * random.logistic(size=n)
    label = {
        "binary": (latent > 0.3).astype(np.int64),
        "multiclass": np.digitize(latent, [-1, 1]),
        "regression": latent,
    }[task]
    names = ("a", "b", "c") if neither else ("a", "b")
    table = pd.DataFrame({"merit": merit, "proxy": proxy, "noise": noise})
    table["region"] = np.where(north, "north", "south")
    table["g"] = pd.Categorical.from_codes(group, names)
    rows = fm.Rows(
        matrix=np.column_stack([merit, proxy, noise, north, ~north]),
        columns=(
            *(fm.Feature(name, name) for name in ("merit", "proxy", "noise")),
            *(fm.Feature(f"region={level}", "region", level) for level in ("north", "south")),
        ),
        table=table,
        group=group,
        group_names=names,
        side=side,
        keys=pd.util.hash_array(np.arange(n)),
        seed=seed,
        task=task,
        label=label,
        attributes=("g",),
        groupings=(Groups(("g",), group, names, side, sides=(1, 0, -1)[: len(names)]),),
    )
    return tuple(rows.take(part) for part in np.split(np.arange(n), [n * 6 // 10, n * 8 // 10]))


def method_function(backend, name):
    """The function that the backend's template writes for a catalog method."""
    namespace = {"fm": fm, "np": np, "pd": pd, "__name__": "generated"}
    chosen = backend_named(backend)
    method = chosen.method(name)
    exec(f"{chosen.first_import}\n{method.code}", namespace)
    return namespace[method.function]


def fit_chain(backend, name, train, validation, estimator=None, goal=None, **arguments):
    """Fit a method around an estimator (a linear one by default). Returns a `Fitted`."""
    from sklearn.base import clone
    from sklearn.linear_model import LinearRegression, LogisticRegression

    if estimator is None:
        estimator = LinearRegression() if train.task == "regression" else LogisticRegression()
    stage = MITIGATIONS[name].stage if name in MITIGATIONS else "own"
    steps = [fm.Step(name, method_function(backend, name), stage, arguments)]
    if stage != "own":
        steps.append(fm.Step(type(estimator).__name__, lambda seed: clone(estimator)))
    learner = fm.Learner(steps, train.seed, goal or Goal())
    learner.fit(train, validation)
    return learner.fits[0]


def fit_method(backend, name, train, validation, **options):
    """The predictor of `fit_chain`."""
    return fit_chain(backend, name, train, validation, **options).predictor


def flags_of(fitted):
    return {code: sentence for notes in fitted.notes for code, sentence in notes.flags.items()}


def run_model(text, folder, backend="fairlearn", **options):
    """Run a model in this process, as `fairml run -o folder/out` does, and return its results."""
    from fairml.api.scripts import script_for

    model = Path(folder) / "model.fairml"
    model.write_text(text, encoding="utf-8")
    options = fm.Options(**{"jobs": 1, "cache": False, **options})
    run = script_for(model, backend, Path(folder) / "out").run(options)
    run.save(Path(folder) / "out")
    return run.results


def records(results, table, **where):
    return [r for r in results[table] if all(r.get(key) == value for key, value in where.items())]


def record(results, table, **where):
    """The one record of a table that has these fields."""
    (found,) = records(results, table, **where)
    return found


def planted_table(n=1500, seed=0):
    """A table whose decisions favour men, with a proxy of sex among its features."""
    random = np.random.RandomState(seed)
    male = random.uniform(size=n) < 0.55
    merit = random.normal(size=n).round(4)
    latent = 1.5 * merit + 1.6 * (male - 0.5) + 0.8 * random.logistic(size=n)
    return pd.DataFrame(
        {
            "merit": merit,
            "proxy": (1.5 * male + 0.7 * random.normal(size=n)).round(4),
            "region": random.choice(["north", "south", "east"], n),
            "sex": np.where(male, "male", "female"),
            "hired": np.where(latent > 0.3, "yes", "no"),
        }
    )


def planted_model(folder, study, dataset="", table=None):
    """Write `planted_table` to the folder, and return a model with this experiment on it."""
    (planted_table() if table is None else table).to_csv(Path(folder) / "people.csv", index=False)
    return f"""
        dataset people {{
          source "people.csv"
          label hired favorable "yes"
          protected sex privileged "male"
          {dataset}
        }}
        experiment hiring on people {{ {study} }}
    """


def split_positions(n, seed=0):
    """The documented default split, worked out without FairML."""
    return np.split(np.random.RandomState(seed).permutation(n), [n * 60 // 100, n * 80 // 100])


def fairml(*arguments):
    """Call the command line in this process. Returns Click's result."""
    from click.testing import CliRunner

    from fairml.cli.main import main

    result = CliRunner().invoke(main, [str(argument) for argument in arguments])
    assert "Traceback" not in result.output, result.output
    return result
