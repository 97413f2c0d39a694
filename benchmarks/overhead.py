"""What FairML adds to a direct call, and how its time grows with ten times the work.

It takes CPU time in this process, on one thread, after the imports. A method is fitted and then
decides on the test rows, in the form that its template writes. Iterative methods get a fixed
number of iterations. Those that need an extra run only where it is installed.
"""

import contextlib
import io
import json
import os
import resource
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from studies import write_dense
from threadpoolctl import threadpool_limits

from fairml import load
from fairml import runtime as fm
from fairml.catalog import MITIGATIONS
from fairml.cli.main import main as command_line
from fairml.generators.backends import backend_named
from fairml.report import html_report

FEATURES = [f"x{index}" for index in range(8)]
# A job is repeated until it has taken this long, and its best time counts.
ENOUGH_SECONDS = 0.5
Job = Callable[[], Any]


@dataclass(frozen=True)
class Case:
    backend: str
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    rows: int = 20_000
    # The size at which the library is timed: the larger, unless that would take minutes.
    direct_factor: int | None = 10


GRID = {"grid_limit": 0.5}
CASES = [
    Case("fairlearn", "ExponentiatedGradient", rows=5000),
    Case("fairlearn", "GridSearch", GRID, 5000),
    Case("fairlearn", "EqualizedOdds"),
    Case("fairlearn", "ThresholdOptimizer"),
    Case("fairlearn", "CorrelationRemover"),
    Case("fairlearn", "LFR", {"max_iter": 3, "max_rows": 10**6}, 2000),
    Case("fairlearn", "AdversarialDebiasing", {"epochs": 1}, 5000),
    Case("aif360", "Reweighing"),
    Case("aif360", "ExponentiatedGradient", rows=5000),
    Case("aif360", "GridSearch", GRID, 5000),
    Case("aif360", "EqualizedOdds"),
    Case("aif360", "CalibratedEqualizedOdds", {"cost": "false_negatives"}),
    Case("aif360", "RejectOption", {"thresholds": 20, "margins": 10}, 5000),
    Case("aif360", "DisparateImpactRemover", rows=2000),
    Case("aif360", "LFR", {"max_iter": 200}, 5000),
    Case("aif360", "PrejudiceRemover", {"eta": 25}, 1000, direct_factor=1),
    Case("aif360", "MetaFairClassifier", {"tau": 0.8}, 2000),
    Case("aif360", "GerryFair", {"max_iter": 10, "gamma": 0.0}, 2000),
    Case("aif360", "AdversarialDebiasing", {"epochs": 10}, 5000),
    # The library's transform fails on pandas 3.
    Case("aif360", "OptimizedPreprocessing", direct_factor=None),
]
MODEL = """
dataset d {{ source "dense.csv" label y favorable 1 protected sex privileged "Male" features {} }}
experiment e on d {{ classifier LogisticRegression{} select max accuracy }}
"""


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float
    seconds_at_ten_times: float
    # FairML's time over the direct call's, where there is one.
    over_direct: float | None


def seconds(job: Job) -> float:
    def used() -> float:
        # AIF360's PrejudiceRemover works in a child process.
        both = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in both)

    times: list[float] = []
    quiet = io.StringIO()
    with contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
        while sum(times) < ENOUGH_SECONDS:
            start = used()
            job()
            times.append(used() - start)
    return min(times)


def dense_table(folder: Path, rows: int) -> pd.DataFrame:
    write_dense(folder, rows)
    return pd.read_csv(folder / "dense.csv")


def parts_of(table: pd.DataFrame) -> list[fm.Rows]:
    side, positions = (table["sex"] == "Male").to_numpy(np.int64), np.arange(len(table))
    rows = fm.Rows(
        matrix=table[FEATURES].to_numpy(),
        columns=tuple(fm.Feature(name, name) for name in FEATURES),
        table=table[FEATURES],
        group=side,
        group_names=("Female", "Male"),
        side=side,
        keys=pd.util.hash_array(positions),
        seed=0,
        label=table["y"].to_numpy(),
    )
    return [
        rows.take(part) for part in np.split(positions, [len(table) * 6 // 10, -len(table) // 5])
    ]


def through_template(
    case: Case, function: Any, train: fm.Rows, held: fm.Rows, test: fm.Rows
) -> Any:
    steps = [fm.Step(case.name, function, MITIGATIONS[case.name].stage, case.arguments)]
    steps.append(fm.Step("LogisticRegression", lambda seed: LogisticRegression()))
    return fm.Learner(steps).fit(train, held).predict(test)


def methods(folder: Path) -> Iterator[Row]:
    table = dense_table(folder, 10 * max(case.rows for case in CASES))
    exec(backend_named("aif360").first_import)
    by_hand = import_module("overhead_by_hand")
    for case in CASES:
        method = backend_named(case.backend).method(case.name)
        if not all(map(find_spec, method.extras)):
            continue
        namespace: dict[str, Any] = {"fm": fm, "np": np, "pd": pd}
        exec(method.code, namespace)
        job = partial(through_template, case, namespace[method.function])
        parts = {factor: parts_of(table.head(factor * case.rows)) for factor in (1, 10)}
        if method.extras:
            job(*parts[1])  # It imports them.
        ours = {factor: seconds(partial(job, *given)) for factor, given in parts.items()}
        ratio = None
        if factor := case.direct_factor:
            direct = getattr(by_hand, f"{case.backend}_{method.function}")
            ratio = ours[factor] / seconds(partial(direct, *parts[factor]))
        yield Row(f"{case.name} on {case.backend}, {case.rows:,} rows", ours[1], ours[10], ratio)


def fairml(*arguments: str | Path) -> None:
    try:
        command_line([str(argument) for argument in arguments])
    except SystemExit as ending:
        if ending.code:
            raise RuntimeError(f"fairml {arguments} ended with status {ending.code}") from None


def run_study(folder: Path, sweep: str = "") -> Path:
    model, out = folder / "model.fairml", folder / "out"
    model.write_text(MODEL.format(", ".join(FEATURES), sweep), encoding="utf-8")
    with contextlib.redirect_stdout(io.StringIO()):
        fairml("run", model, "-o", out, "--backend", "fairlearn", "--jobs", "1", "--no-cache")
    return out


def commands(folder: Path, rows: int = 20_000) -> Iterator[Row]:
    table, new, scored = dense_table(folder, 10 * rows), folder / "new.csv", folder / "scored.csv"
    train = dense_table(folder, 2000)
    out = run_study(folder)
    scaling = make_column_transformer((StandardScaler(), FEATURES))
    pipeline = make_pipeline(scaling, LogisticRegression()).fit(train, train["y"])

    def predict_directly() -> None:
        score = pipeline.predict_proba(pd.read_csv(new, usecols=FEATURES))[:, 1]
        pd.DataFrame({"prediction": 1 * (score > 0.5), "score": score}).to_csv(scored, index=False)

    roles = ("--label", "y", "--favorable", "1", "--protected", "sex=Male")
    init = partial(fairml, "init", new, *roles, "-o", folder / "new.fairml", "--overwrite")
    predict = partial(fairml, "predict", out, new, "-o", scored, "--overwrite")
    times = []
    for size in (rows, 10 * rows):
        table.head(size).to_csv(new, index=False)
        times.append((seconds(init), seconds(predict)))
    (init_few, predict_few), (init_many, predict_many) = times
    yield Row(f"fairml init, {rows:,} rows", init_few, init_many, None)
    ratio = predict_many / seconds(predict_directly)
    yield Row(f"fairml predict, {rows:,} rows", predict_few, predict_many, ratio)

    model, rows_of = load(out), {size: table.head(size) for size in (1, 10)}
    one, ten = (seconds(partial(model.predict, rows_of[size])) for size in (1, 10))
    ratio = one / seconds(partial(pipeline.predict_proba, rows_of[1]))
    yield Row("One decision from Python", one, ten, ratio)

    reports = []
    for variants in (20, 200):
        out = run_study(folder, f"(C = sweep 0.001..0.1 count {variants})")
        results = json.loads((out / "results.json").read_bytes())
        reports.append(seconds(partial(html_report, results)))
    yield Row("The report, 20 variants", reports[0], reports[1], None)


def main() -> list[Row]:
    """Print and return a row for each method and command."""
    # AIF360's PrejudiceRemover runs whichever `python` comes first.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    print("| Work | Time | At ten times the size | Growth | Over the direct call |")
    print("|---" * 5 + "|")
    rows = []
    with (
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(action="ignore"),
        threadpool_limits(1),
    ):
        for work in (methods, commands):
            for row in work(Path(folder)):
                rows.append(row)
                ratio = "" if row.over_direct is None else f"{row.over_direct:.2f}"
                print(
                    f"| {row.work} | {row.seconds:.3f} s | {row.seconds_at_ten_times:.3f} s "
                    f"| {row.seconds_at_ten_times / row.seconds:.1f} | {ratio} |",
                    flush=True,
                )
    return rows


if __name__ == "__main__":
    main()
