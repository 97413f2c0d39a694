"""The baselines of audits.py: `bootstrap FILE RESAMPLES`, or `read FILE`."""

import json
import sys
import time

import pandas as pd


def bootstrap(path: str, resamples: int) -> dict[str, float]:
    from fairlearn import metrics
    from sklearn.metrics import accuracy_score

    table = pd.read_parquet(path, columns=["PINCP", "SCHL", "RAC1P"])
    arguments = {
        "metrics": {
            "accuracy": accuracy_score,
            "selection_rate": metrics.selection_rate,
            "true_positive_rate": metrics.true_positive_rate,
            "false_positive_rate": metrics.false_positive_rate,
        },
        "y_true": table["PINCP"].astype(int),
        "y_pred": (table["SCHL"] >= 20).astype(int),
        "sensitive_features": table["RAC1P"],
    }
    start = time.perf_counter()
    frame = metrics.MetricFrame(**arguments, n_boot=resamples, ci_quantiles=[0.025, 0.975])
    # The frame computes the metrics once on the rows themselves, and once for each resample.
    resampling = (time.perf_counter() - start) * resamples / (resamples + 1)
    return {"seconds_resampling": resampling, **frame.difference().to_dict()}


def read(path: str) -> dict[str, float]:
    """Reading all the columns into a table with Arrow's readers, the quickest that pandas has."""
    table = pd.read_csv(path, engine="pyarrow") if path.endswith(".csv") else pd.read_parquet(path)
    return {"rows": len(table)}


if __name__ == "__main__":
    work, file, *rest = sys.argv[1:]
    print(json.dumps(bootstrap(file, int(rest[0])) if work == "bootstrap" else read(file)))
