"""`mitigation auto` on public tables and classifiers that it was not tuned on.

FAIRML_DATA names the folder with the files. For each case it counts how often the variant that
qualifies on validation holds on test, with and without the group at decision time. It compares the
group-blind result with the other group-blind methods on the same splits. They leave other margins,
so they are read at the gap that `auto` reaches on test, along straight lines between their mean
results.
"""

import argparse
import os
import time
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import fairml

BLIND = "forbid protected at decision forbid random decisions"
REPAIRS = ("Reweighing", "NullspaceProjection", "FairFeatureSelection")
CREDIT = """source "{folder}/UCI_Credit_Card.csv" label `default.payment.next.month` favorable 0
  derive schooling = if EDUCATION == 1 then "graduate" else "other" drop ID
  protected schooling privileged "graduate" protected SEX privileged 2"""
LAW = """source "{folder}/law_data.csv" where race in ["White", "Black", "Asian"]
  features LSAT, UGPA, region_first protected race privileged "White" """
METHOD = """source "{folder}/cmc.data" label method multiclass protected exposure privileged 0
  columns age, schooling, partner_schooling, children, religion, works, partner_job, standard,
    exposure, method
  derive schooled = schooling >= 3 protected schooled privileged true"""


@dataclass(frozen=True)
class Case:
    dataset: str
    study: str
    gap: str
    bound: str
    objective: str
    # The reduction's constraint, where it can serve the study's label and objective.
    constraint: str | None = None


CASES = {
    "credit-tree": Case(
        CREDIT,
        "protect schooling, SEX classifier DecisionTreeClassifier(max_depth = 6)",
        "demographic_parity_difference",
        "<= 0.025",
        "accuracy",
        "demographic_parity",
    ),
    "law-linear": Case(
        f"{LAW} derive top = ZFYA > -0.5 label top favorable true",
        "classifier LogisticRegression",
        "demographic_parity_difference",
        "<= 0.2",
        "accuracy",
        "demographic_parity",
    ),
    "law-rare": Case(
        f"{LAW} label first_pf favorable 1",
        "classifier LogisticRegression",
        "demographic_parity_difference",
        "<= 0.12",
        "accuracy",
        "demographic_parity",
    ),
    "law-forest": Case(
        f"{LAW} derive top = ZFYA > 0 label top favorable true",
        "classifier RandomForestClassifier(n_estimators = 15, min_samples_leaf = 30)",
        "equal_opportunity_gap",
        "<= 0.3",
        "accuracy",
        "true_positive_rate_parity",
    ),
    "law-regression": Case(
        f"{LAW} label ZFYA continuous",
        "regressor Ridge",
        "mean_prediction_difference",
        "in -0.25..0.25",
        "r2",
    ),
    "law-classes": Case(
        f'{LAW} derive band = if ZFYA > 0.5 then "high" else if ZFYA > -0.3 then "middle" '
        'else "low" label band multiclass',
        "classifier LogisticRegression",
        "class_share_gap",
        "<= 0.25",
        "accuracy",
    ),
    "method-classes": Case(
        METHOD,
        "protect schooled classifier LogisticRegression",
        "class_share_gap",
        "<= 0.25",
        "accuracy",
    ),
}


def on_test(case: Case, clauses: str, splits: int) -> tuple[pd.DataFrame, float]:
    """Each variant's worst gap and objective on each split's test rows; and CPU seconds a split."""
    dataset = case.dataset.format(folder=Path(os.environ["FAIRML_DATA"]).as_posix())
    model = f"""dataset d {{ {dataset} }}
      experiment e on d {{
        {case.study} {clauses} repeat {splits} metrics {case.objective}, {case.gap}
        require {case.gap} {case.bound} select max {case.objective}
      }}"""
    start = time.process_time()
    tables = fairml.run(model, backend="fairlearn", jobs=1, cache=False).tables
    seconds = (time.process_time() - start) / splits
    keys = ["variant", "repeat"]
    checks = tables["requirements"].query("split == 'test'")
    gaps = checks.assign(gap=checks["value"].abs()).groupby(keys)["gap"].max()
    scores = tables["measures"].query("split == 'test' and metric == @case.objective")
    found = tables["variants"].set_index(keys).join([gaps, scores.set_index(keys)["value"]])
    return found.dropna(subset="value").reset_index(), seconds


def best_within(points: pd.DataFrame, gap: float) -> float:
    """The best that one method, or a random mix of two, reaches at this gap or their least."""
    if points.empty:
        return np.nan
    gap = max(gap, points["gap"].min())
    pairs = product(points[points["gap"] <= gap].itertuples(), points.itertuples())
    return max(
        float(np.interp(gap, [near.gap, far.gap], [near.value, far.value]))
        if far.gap > gap
        else near.value
        for near, far in pairs
    )


def measured(case: Case, splits: int) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name, clauses in {"with group": "", "blind": BLIND}.items():
        found, seconds = on_test(case, f"mitigation auto {clauses}", splits)
        chosen = found[found["selected"].astype(bool)]
        row[f"{name}: held"] = f"{chosen['passed'].sum()} of {len(chosen)}"
        row[f"{name}: safe"] = int(chosen["safe"].eq(True).sum())
        row[f"{name}: objective"] = chosen["value"].mean()
    ours = found[found["mitigation"].eq("FairRefit")]
    others = list(REPAIRS)
    if case.constraint:
        reduction = f"constraint = {case.constraint}, difference_bound = sweep [0.005, 0.05]"
        others.append(f"ExponentiatedGradient({reduction})")
    clauses = " ".join(f"mitigation {name}" for name in others)
    theirs, their_seconds = on_test(case, clauses, splits)
    # A variant that gives nearly everyone one decision has no gap, and can never be selected.
    trivial = theirs["flags"].astype(str).str.contains("trivial").groupby(theirs["variant"]).all()
    points = theirs.groupby("variant")[["gap", "value"]].mean()[~trivial]
    plain = theirs[theirs["mitigation"].isna()]
    return row | {
        "unmitigated": f"{plain['value'].mean():.4f} at {plain['gap'].mean():.3f}",
        "auto": f"{ours['value'].mean():.4f} at {ours['gap'].mean():.3f}",
        "others": f"{best_within(points, ours['gap'].mean()):.4f}",
        "their least gap": points["gap"].min(),
        "seconds": f"{seconds:.1f} against {their_seconds:.1f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--splits", type=int, default=30)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no case is called {', '.join(sorted(unknown))}")
    if "FAIRML_DATA" not in os.environ:
        print("Skipped: FAIRML_DATA must name the folder with the public tables.")
        return
    for name in options.cases or CASES:
        print(name, flush=True)
        for title, value in measured(CASES[name], options.splits).items():
            print(
                f"  {title:24}{value:.4f}" if isinstance(value, float) else f"  {title:24}{value}"
            )


if __name__ == "__main__":
    main()
