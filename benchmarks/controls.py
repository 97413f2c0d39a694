"""The adjusted metrics: coverage of their 95% intervals, and their time beside statsmodels."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import special

from fairml.adjusted import adjust

TRIALS = 2000
EFFECT = -0.5


def population(random: np.random.Generator, rows: int, controls: int = 2) -> tuple[Any, ...]:
    """The group, the controls, and the log odds or the mean without the group's effect."""
    group = random.random(rows) < 0.3
    table = pd.DataFrame(random.normal(size=(rows, controls)) + 0.4 * group[:, None])
    return group, table.add_prefix("x"), 0.4 + table.to_numpy() @ np.linspace(0.8, -0.5, controls)


def coverage(rows: int, design: str) -> list[float]:
    random = np.random.default_rng(0)
    _, _, rest = population(random, 2_000_000)
    marginal = (special.expit(rest + EFFECT) - special.expit(rest)).mean()
    covered = []
    for _ in range(TRIALS):
        group, table, rest = population(random, rows)
        binary = random.random(rows) < special.expit(rest + EFFECT * group)
        number = rest + EFFECT * group + random.normal(size=rows) * (1 + group)
        # With units each person has three identical rows, and with weights some count for more.
        lines = np.arange(rows).repeat(3 if design == "units" else 1)
        options = {"units": {"unit": lines}, "weights": {"weight": random.lognormal(0, 0.5, rows)}}
        given = (group[lines], table.iloc[lines])
        logistic = adjust(binary[lines], *given, binary=True, **options.get(design, {}))
        linear = adjust(number[lines], *given, binary=False, **options.get(design, {}))
        found = (logistic.odds_ratio, logistic.difference, linear.difference)
        truths = (np.exp(EFFECT), marginal, EFFECT)
        pairs = zip(found, truths, strict=True)
        covered.append([bool(each and each.low <= truth <= each.high) for each, truth in pairs])
    return np.mean(covered, axis=0).tolist()


def seconds(job: Callable[[], Any]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    print("| People | Design | Odds ratio | Binary difference | Continuous difference |")
    print("|---" * 5 + "|")
    for rows in (200, 2000):
        for design in ("plain", "weights", "units"):
            shares = " | ".join(f"{share:.1%}" for share in coverage(rows, design))
            print(f"| {rows:,} | {design} | {shares} |", flush=True)

    random = np.random.default_rng(0)
    group, table, rest = population(random, 1_000_000, 10)
    print("\n| A million rows, ten controls | statsmodels | FairML | Ratio |\n|---|---|---|---|")
    for binary in (True, False):
        noise = random.logistic(size=len(rest))
        outcome = 1.0 * (rest + noise > 0) if binary else rest + noise

        def direct(outcome: Any = outcome, binary: bool = binary) -> Any:
            matrix = sm.add_constant(table.assign(group=1.0 * group))
            if binary:
                return sm.Logit(outcome, matrix).fit(disp=False, cov_type="HC0").conf_int()
            return sm.OLS(outcome, matrix).fit(cov_type="HC3").conf_int()

        theirs = seconds(direct)
        ours = seconds(lambda y=outcome, b=binary: adjust(y, group, table, binary=b))  # type: ignore[misc]
        kind = "Binary" if binary else "Continuous"
        print(f"| {kind} | {theirs:.2f} s | {ours:.2f} s | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
