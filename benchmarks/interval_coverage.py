"""How often the 95% intervals hold the true value, over seeded samples of known populations.

python benchmarks/interval_coverage.py [--samples 2000]
"""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairml import runtime as fm
from fairml.data import load
from fairml.measure import Measured, measure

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
    regression: bool = False
    within: str | None = None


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
    "1,000 rows, regression": Scenario(CONTINUOUS, regression=True),
}


def population(scenario: Scenario, units: int) -> pd.DataFrame:
    """The rows of a unit share a group and most of their merit."""
    random = np.random.default_rng(0)
    unit = np.arange(units).repeat(scenario.rows_per_unit)
    group = random.choice(len(scenario.shares), units, p=scenario.shares)[unit]
    noise = random.normal(size=(2, len(unit)))
    merit = random.normal(size=units)[unit] + 0.4 * noise[0] + scenario.advantage * (group == 0)
    return pd.DataFrame(
        {
            "unit": unit,
            "g": group,
            "job": random.integers(5, size=len(unit)),
            "w": random.lognormal(0.3 * np.tanh(merit), 0.6),
            "merit": merit,
            "y": merit + noise[1] if scenario.regression else (merit + noise[1] > 0).astype(int),
        }
    )


def intervals(measured: Measured) -> dict[str, tuple[Any, ...]]:
    found = {m["metric"]: (m["value"], m["low"], m["high"]) for m in measured.tables["measures"]}
    last = measured.tables["groups"][-1]
    for name in ("selection_rate", "impact_ratio"):
        if last[name] is not None:
            # A group that is surely the highest has no interval: its ratio is 1.
            ends = (last[f"{name}_{end}"] for end in ("low", "high"))
            found[f"{name} of a group"] = (last[name], *(1 if e is None else e for e in ends))
    return found


def coverage(scenario: Scenario, samples: int, units: int = 200_000) -> dict[str, float]:
    """By metric, the share of samples with a value whose interval holds the population's."""
    table = population(scenario, units)
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(path := Path(folder, "population.parquet"))
        dataset = fm.Dataset(
            name="population",
            sources=[fm.Source(path)],
            label=fm.Label("y", task="regression")
            if scenario.regression
            else fm.Label("y", favorable=fm.OneOf(1)),
            protected=[fm.Protected("g", privileged=fm.OneOf(0))],
            weight="w" if scenario.weighted else None,
            unit="unit" if scenario.rows_per_unit > 1 else None,
        )
        data = load(dataset, ["job"])
    arguments = {"within": scenario.within} if scenario.within else {}
    metrics = [fm.Metric(name, arguments) for name in scenario.metrics]
    study = fm.Audit(name="coverage", dataset=dataset, protect=[("g",)], metrics=metrics)
    merit = table["merit"].to_numpy()
    score = 1 / (1 + np.exp(-merit)) if set(SCORED) & set(scenario.metrics) else None
    decision = merit if scenario.regression else merit > 0

    def measured(rows: Any) -> Measured:
        prediction = fm.Prediction(decision[rows], None if score is None else score[rows])
        return measure(data, rows, prediction, study=study, backend_metrics=None, seed=0)

    truth = intervals(measured(np.arange(len(table))))
    random, held = np.random.default_rng(1), defaultdict(list)
    for _ in range(samples):
        drawn = random.choice(units, scenario.units, replace=False) * scenario.rows_per_unit
        rows = (drawn[:, None] + np.arange(scenario.rows_per_unit)).ravel()
        for name, (value, low, high) in intervals(measured(rows)).items():
            if value is not None:
                held[name].append(low is not None and low <= truth[name][0] <= high)
    return {name: float(np.mean(each)) for name, each in held.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=2000)
    samples = parser.parse_args().samples
    for title, scenario in SCENARIOS.items():
        print(title)
        for name, share in coverage(scenario, samples).items():
            print(f"  {share:6.1%}  {name}", flush=True)


if __name__ == "__main__":
    main()
