"""Whole studies, by hand and with FairML: cold, and again after a change of metrics.

It times whole processes, one after the other. Adult and the credit card defaults are included when
FAIRML_DATA names their folder. FairML does more work than the baseline: it also runs Reweighing
and GridSearch on the backend where the baseline does not, and makes intervals and a report.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

BY_HAND = Path(__file__).with_name("studies_by_hand.py")
BACKENDS = ("aif360", "fairlearn")
DENSE_FEATURES = 30
DATASETS = {
    "adult": """
  source "{folder}/adult.data"
  source "{folder}/adult.test"(skip = 1)
  columns age, workclass, fnlwgt, education, education_num, marital_status, occupation,
    relationship, race, sex, capital_gain, capital_loss, hours_per_week, native_country, income
  label income favorable ">50K", ">50K."
  drop fnlwgt""",
    "credit": """
  source "{folder}/UCI_Credit_Card.csv"
  derive sex = if SEX == 1 then "Male" else "Female"
  label `default.payment.next.month` favorable 0
  drop ID""",
    "dense": """
  source "{folder}/dense.csv"
  label y favorable 1""",
}
MODEL = """dataset people {{{dataset}
  protected sex privileged "Male"
}}

experiment study on people {{
  classifier LogisticRegression(max_iter = 1000)
  classifier DecisionTreeClassifier(max_depth = 8)
  mitigation Reweighing
  mitigation ExponentiatedGradient(constraint = equalized_odds)
  mitigation GridSearch(constraint = demographic_parity, grid_size = 21)
  mitigation EqualizedOdds
  mitigation RejectOption
  {more}
}}
"""
OTHER_METRICS = "metrics accuracy, f1, equalized_odds_difference, false_discovery_rate_ratio"


@dataclass(frozen=True)
class Process:
    seconds: float
    # The largest of the process and its workers.
    megabytes: float
    output: str


@dataclass(frozen=True)
class Row:
    work: str
    baseline_seconds: float
    our_seconds: float
    ratio: float
    baseline_megabytes: float
    our_megabytes: float
    # Over the variants that both run. Random draws and the grids of GridSearch differ.
    largest_accuracy_difference: float


def timed(*arguments: str | Path, cache: Path) -> Process:
    tuning = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {name: value for name, value in os.environ.items() if name not in tuning}
    environment["FAIRML_CACHE"] = str(cache)
    command = [sys.executable, "-P", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{output.read()}{errors.read()}")
        unit = 1 if sys.platform == "darwin" else 1024
        return Process(seconds, usage.ru_maxrss * unit / 1e6, output.read())


def write_dense(folder: Path, rows: int) -> None:
    """Correlated numbers, some of which tell the group, and a label that favours men."""
    random = np.random.default_rng(0)
    male = random.uniform(size=rows) < 0.6
    mixing = np.eye(DENSE_FEATURES) + 0.2 * random.normal(size=(DENSE_FEATURES, DENSE_FEATURES))
    features = random.normal(size=(rows, DENSE_FEATURES)) @ mixing
    features[:, :6] += 0.8 * male[:, np.newaxis]
    merit = (
        features[:, 3:12] @ random.uniform(0.1, 0.6, 9) + 0.3 * features[:, 12] * features[:, 13]
    )
    label = merit + 0.8 * male + random.logistic(size=rows) > 1.8
    table = pd.DataFrame(features.round(4)).add_prefix("x")
    table.assign(sex=np.where(male, "Male", "Female"), y=label.astype(int)).to_csv(
        folder / "dense.csv", index=False
    )


def accuracy_difference(by_hand: str, results: dict[str, Any]) -> float:
    ours = {
        (m["classifier"].split("(")[0], m["mitigation"] and m["mitigation"].split("(")[0]): m[
            "value"
        ]
        for m in results["measures"]
        if (m["split"], m["metric"]) == ("test", "accuracy")
    }
    return max(abs(ours[model, step] - test[0]) for model, step, (_, test) in json.loads(by_hand))


def compare(data: str, source: Path, backend: str, folder: Path) -> list[Row]:
    model, out, cache = folder / "study.fairml", folder / "out", folder / "cache"
    dataset = DATASETS[data].format(folder=source.as_posix())
    baseline = timed(BY_HAND, backend, data, source, cache=cache)
    rows = []
    for run, more in {"cold": "", "after a change of metrics": OTHER_METRICS}.items():
        model.write_text(MODEL.format(dataset=dataset, more=more), encoding="utf-8")
        ours = timed("-m", "fairml", "run", model, "--backend", backend, "-o", out, cache=cache)
        results = json.loads((out / "results.json").read_bytes())
        rows.append(
            Row(
                f"{data} on {backend}, {run}",
                baseline.seconds,
                ours.seconds,
                baseline.seconds / ours.seconds,
                baseline.megabytes,
                ours.megabytes,
                accuracy_difference(baseline.output, results),
            )
        )
    return rows


def main(dense_rows: int = 50_000, with_public: bool = True) -> list[Row]:
    """Print and return a row for each data set, backend and kind of run."""
    print("| Work | By hand | FairML | Ratio | Memory by hand | FairML's | Accuracy apart |")
    print("|---" * 7 + "|")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        write_dense(Path(scratch), dense_rows)
        sources = {"dense": Path(scratch)}
        if with_public and (public := os.environ.get("FAIRML_DATA")):
            sources = dict.fromkeys(["adult", "credit"], Path(public).resolve()) | sources
        for data, source in sources.items():
            for backend in BACKENDS:
                for row in compare(data, source, backend, Path(tempfile.mkdtemp(dir=scratch))):
                    rows.append(row)
                    print(
                        f"| {row.work} | {row.baseline_seconds:.1f} s | {row.our_seconds:.1f} s "
                        f"| {row.ratio:.1f} | {row.baseline_megabytes:.0f} MB "
                        f"| {row.our_megabytes:.0f} MB | {row.largest_accuracy_difference:.4f} |",
                        flush=True,
                    )
        for data, source in sources.items():
            alone = timed(BY_HAND, "slowest", data, source, cache=Path(scratch))
            print(f"{data}: AIF360's reduction of the tree alone takes {alone.seconds:.1f} s")
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dense-rows", type=int, default=50_000)
    parser.add_argument("--without-public", action="store_true")
    options = parser.parse_args()
    main(options.dense_rows, not options.without_public)
