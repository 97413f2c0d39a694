"""How often the 95% intervals hold the true value, over seeded samples of known populations.

python benchmarks/interval_coverage.py [--samples 2000] [WORDS OF A TITLE]
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairml import runtime as fm
from fairml.data import load_for
from fairml.measure import Measured, changes, measure

CORE = (
    "accuracy",
    "statistical_parity_difference",
    "disparate_impact",
    "equal_opportunity_difference",
    "theil_index",
)
LARGEST = ("demographic_parity_difference", "demographic_parity_ratio", "equalized_odds_difference")
SCORED = ("roc_auc", "calibration_difference", "generalized_false_negative_rate_difference")
CONTINUOUS = ("mean_squared_error", "r2", "mean_prediction_difference")
RATIOS = ("odds_ratio", "true_positive_rate_ratio", "equalized_odds_ratio")
STANDARDIZED = ("standardized_mean_difference",)
PAY = ("mean_ratio", "median_ratio", "mean_squared_error_ratio", "rms_tpr_gap", *STANDARDIZED)
CHANGED = (*CORE[:4], "demographic_parity_difference", "roc_auc")
BY_JOB = ("illegal_discrimination", "statistical_parity_difference")


@dataclass(frozen=True)
class Scenario:
    metrics: tuple[str, ...]
    # How many independent units a sample has, and how many rows each of them.
    units: int = 1000
    rows_per_unit: int = 1
    shares: tuple[float, ...] = (0.6, 0.4)
    # How far the first group is ahead, in standard deviations of merit.
    advantage: float = 0.5
    weighted: bool = False
    # "pay" is a continuous label that is positive and skewed.
    label: Literal["binary", "continuous", "pay", "classes"] = "binary"
    within: str | None = None
    # The groups are known only by their probabilities.
    estimated: bool = False
    # It measures the change from a rival, whose merit has this much noise and a handicap.
    rival: float | None = None


SCENARIOS = {
    "1,000 rows": Scenario(CORE + LARGEST + SCORED),
    "200 rows": Scenario(CORE + LARGEST + SCORED, units=200),
    "1,000 rows, a group of 2%": Scenario(CORE + LARGEST, shares=(0.98, 0.02)),
    "1,000 weighted rows": Scenario(CORE + LARGEST + SCORED, weighted=True),
    "300 units of 5 rows": Scenario(CORE + LARGEST + SCORED, units=300, rows_per_unit=5),
    "30 units of 5 rows": Scenario(CORE + LARGEST, units=30, rows_per_unit=5),
    "2,000 rows, six groups, one ahead": Scenario(
        (*LARGEST, "rms_tpr_gap"), units=2000, shares=(0.3, 0.3, 0.2, 0.1, 0.05, 0.05)
    ),
    "2,000 rows, six like groups": Scenario(
        (*LARGEST, "rms_tpr_gap"), 2000, shares=(0.3, 0.3, 0.2, 0.1, 0.05, 0.05), advantage=0
    ),
    "1,000 rows, five strata": Scenario(BY_JOB, within="job"),
    "1,000 rows, regression": Scenario(CONTINUOUS, label="continuous"),
    "ratios, 1,000 rows": Scenario(RATIOS + STANDARDIZED),
    "ratios, 200 rows": Scenario(RATIOS + STANDARDIZED, units=200),
    "ratios, 1,000 weighted rows": Scenario(RATIOS + STANDARDIZED, weighted=True),
    "ratios, 300 units of 5 rows": Scenario(RATIOS + STANDARDIZED, units=300, rows_per_unit=5),
    "pay, 1,000 rows": Scenario(PAY, label="pay"),
    "pay, 200 rows": Scenario(PAY, units=200, label="pay"),
    "pay, 1,000 weighted rows": Scenario(PAY, weighted=True, label="pay"),
    "pay, 300 units of 5 rows": Scenario(PAY, units=300, rows_per_unit=5, label="pay"),
    "changes, 1,000 rows": Scenario(CHANGED, rival=0.3),
    "changes, 200 rows": Scenario(CHANGED, units=200, rival=0.3),
    "changes, 1,000 weighted rows": Scenario(CHANGED, weighted=True, rival=0.3),
    "changes, 300 units of 5 rows": Scenario(CHANGED, units=300, rows_per_unit=5, rival=0.3),
    "changes, 1,000 rows, 1% of decisions differ": Scenario(CHANGED, rival=0.03),
    "three classes, 1,000 rows": Scenario(("accuracy",), label="classes"),
    "estimated groups, 2,000 rows": Scenario(CORE[1:4], units=2000, estimated=True),
}


def population(scenario: Scenario, units: int) -> pd.DataFrame:
    """The rows of a unit share a group and most of their merit."""
    random = np.random.default_rng(0)
    unit = np.arange(units).repeat(scenario.rows_per_unit)
    group = random.choice(len(scenario.shares), units, p=scenario.shares)[unit]
    noise = random.normal(size=(2, len(unit)))
    merit = random.normal(size=units)[unit] + 0.4 * noise[0] + scenario.advantage * (group == 0)
    table = pd.DataFrame(
        {
            "unit": unit,
            "g": group,
            "job": random.integers(5, size=len(unit)),
            "w": random.lognormal(0.3 * np.tanh(merit), 0.6),
            "merit": merit,
            "y": outcome(scenario, merit + noise[1]),
        }
    )
    signal = random.normal(1.5 * (group == 1))
    odds = scenario.shares[1] / scenario.shares[0] * np.exp(1.5 * signal - 1.5**2 / 2)
    rival = merit + (scenario.rival or 0) * (random.normal(size=len(unit)) - 0.5 * (group == 0))
    return table.assign(p0=1 / (1 + odds), p1=odds / (1 + odds), rival=rival)


def outcome(scenario: Scenario, merit: Any) -> Any:
    match scenario.label:
        case "binary":
            return (merit > 0).astype(int)
        case "classes":
            return np.digitize(merit, [-0.5, 0.8])
    return np.exp(0.3 * merit) if scenario.label == "pay" else merit


def intervals(measured: Measured) -> dict[str, tuple[Any, ...]]:
    found = {m["metric"]: (m["value"], m["low"], m["high"]) for m in measured.tables["measures"]}
    for m in measured.tables["measures"]:
        if alone := m["least_squares"]:
            found[f"{m['metric']} by least squares alone"] = tuple(alone.values())
    for c in measured.tables["classes"][-1:]:
        found["recall of a class in a group"] = (c["recall"], c["recall_low"], c["recall_high"])
    last: Any = measured.tables["groups"][-1]
    for name in ("selection_rate", "impact_ratio"):
        if last[name] is not None:
            # A group that is surely the highest has no interval: its ratio is 1.
            ends = (last[f"{name}_{end}"] for end in ("low", "high"))
            found[f"{name} of a group"] = (last[name], *(1 if e is None else e for e in ends))
    return found


def coverage(scenario: Scenario, samples: int, units: int = 200_000) -> dict[str, float]:
    """By metric, the share of samples with a value whose interval holds the population's."""
    table = population(scenario, units)
    task: Any = {"binary": "binary", "classes": "multiclass"}.get(scenario.label, "regression")
    groups = fm.Protected("g", privileged=fm.OneOf(0))
    estimated = fm.Protected("guess", fm.OneOf("g0"), probabilities={"g0": "p0", "g1": "p1"})
    dataset = fm.Dataset(
        name="population",
        table=table,
        label=fm.Label("y", fm.OneOf(1) if task == "binary" else None, task),
        protected=[groups],
        weight="w" if scenario.weighted else None,
        unit="unit" if scenario.rows_per_unit > 1 else None,
    )
    arguments = {"within": scenario.within} if scenario.within else {}
    metrics = [fm.Metric(name, arguments) for name in scenario.metrics]
    scored = bool({*SCORED, *STANDARDIZED} & set(scenario.metrics)) and task == "binary"

    def measuring(protected: fm.Protected) -> Callable[[Any], dict[str, tuple[Any, ...]]]:
        study = fm.Audit(
            name="coverage",
            dataset=replace(dataset, protected=[protected]),
            protect=[(protected.column,)],
            metrics=metrics,
        )
        data = load_for(study, features=False)

        def measured(rows: Any, column: str) -> Measured:
            merit = table[column].to_numpy()[rows]
            score = 1 / (1 + np.exp(-merit)) if scored else None
            prediction = fm.Prediction(outcome(scenario, merit), score)
            return measure(data, rows, prediction, study=study, backend_metrics=None, seed=0)

        def found(rows: Any) -> dict[str, tuple[Any, ...]]:
            if scenario.rival is None:
                return intervals(measured(rows, "merit"))
            moved = changes(measured(rows, "rival"), measured(rows, "merit"), "rival")
            return {c["metric"]: (c["value"], c["low"], c["high"]) for c in moved}

        return found

    truth = measuring(groups)(np.arange(len(table)))
    sampled = measuring(estimated if scenario.estimated else groups)
    random, held = np.random.default_rng(1), defaultdict(list)
    for _ in range(samples):
        drawn = random.choice(units, scenario.units, replace=False) * scenario.rows_per_unit
        rows = (drawn[:, None] + np.arange(scenario.rows_per_unit)).ravel()
        for name, (value, low, high) in sampled(rows).items():
            true = truth[name.removesuffix(" by least squares alone")][0]
            if value is not None:
                held[name].append(low is not None and low <= true <= high)
    return {name: float(np.mean(each)) for name, each in held.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=2000)
    parser.add_argument("words", nargs="?", default="")
    options = parser.parse_args()
    for title in filter(lambda title: options.words in title, SCENARIOS):
        print(title)
        for name, share in coverage(SCENARIOS[title], options.samples).items():
            print(f"  {share:6.1%}  {name}", flush=True)


if __name__ == "__main__":
    main()
