"""CPU time of each method in `fairml.methods`, on some rows and on ten times as many."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special
from threadpoolctl import threadpool_limits

from fairml import methods

FEATURES = 8
REPEATS = 3


def jobs(rows: int) -> dict[str, Callable[[], Any]]:
    """A call of each method on a seeded table with a planted bias."""
    random = np.random.default_rng(0)
    side, stratum = random.integers(2, size=rows), random.integers(5, size=rows)
    X = random.normal(size=(rows, FEATURES)) + np.outer(side, np.linspace(0, 1, FEATURES))
    scores = special.expit(X[:, :4].sum(axis=1) + side - 1)
    y = (random.uniform(size=rows) < scores).astype(np.int64)

    def fit(method: Any) -> Callable[[], Any]:
        return lambda: method.fit(X, y, sensitive_features=side)

    def resample(method: Any, **options: Any) -> Callable[[], Any]:
        return lambda: method.fit_resample(X, y, sensitive_features=side, **options)

    thresholds = methods.GroupThresholds(
        objective=right_decisions, bounds=[methods.Bound(parity_gap, -0.05, 0.05)], random_state=0
    )
    return {
        "Reweighing": fit(methods.Reweighing()),
        "Resample": resample(methods.Resample(random_state=0)),
        "LocalMassaging": resample(methods.LocalMassaging(), strata=stratum),
        "LocalPreferentialSampling": resample(methods.LocalPreferentialSampling(), strata=stratum),
        "FairFeatureSelection": fit(methods.FairFeatureSelection()),
        "FairFeatureSelection, shapley": fit(methods.FairFeatureSelection(method="shapley")),
        "NullspaceProjection": fit(methods.NullspaceProjection()),
        "GroupThresholds": lambda: thresholds.fit(scores, y, sensitive_features=side),
        "NaiveBayes": lambda: methods.NaiveBayes().fit(X, y),
        "ModifiedNaiveBayes": fit(methods.ModifiedNaiveBayes()),
        "TwoNaiveBayes": fit(methods.TwoNaiveBayes()),
        # A fixed number of EM steps, so that both sizes do the same work per row.
        "LatentNaiveBayes": fit(methods.LatentNaiveBayes(stop_below=0, max_iter=10)),
    }


def right_decisions(counts: NDArray[Any]) -> NDArray[Any]:
    return np.einsum("cgii->c", counts) / counts[0].sum()


def parity_gap(counts: NDArray[Any]) -> NDArray[Any]:
    decisions = counts[:, :2].sum(axis=2)
    return (decisions[..., 1] / decisions.sum(axis=2)) @ [1, -1]


def seconds(job: Callable[[], Any]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def main(rows: int = 50_000) -> dict[str, tuple[float, float]]:
    """Print and return each method's seconds at `rows` and at ten times that."""
    small, large = jobs(rows), jobs(10 * rows)
    print(f"| Method | {rows:,} rows | {10 * rows:,} rows | Ratio |\n|---|---|---|---|")
    timings = {}
    with threadpool_limits(1):
        for name in small:
            few, many = timings[name] = seconds(small[name]), seconds(large[name])
            print(f"| {name} | {few:.3f} s | {many:.3f} s | {many / few:.1f} |")
    return timings


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    main(parser.parse_args().rows)
