"""Audits: intervals against MetricFrame's bootstrap, and a large file against reading it once.

It times whole processes, one after the other. The census audit is included when FAIRML_DATA names
a folder with ACSIncome.test.parquet. MetricFrame would take hours for 1,000 resamples, so it does
a few and their time is scaled up.
"""

import argparse
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet
from studies import BACKENDS, timed

BY_HAND = Path(__file__).with_name("audits_by_hand.py")
RESAMPLES, RESAMPLES_TIMED = 1000, 3
BATCH = 1_000_000
# The census file holds no decisions, so a rule on schooling stands in for one.
CENSUS = """
dataset census {{ source "{path}" label PINCP favorable 1 protected RAC1P }}
audit rule on census {{
  prediction SCHL favorable >= 20
  metrics accuracy, demographic_parity_difference, demographic_parity_ratio,
    equal_opportunity_gap, equalized_odds_difference
}}
"""
LARGE = """
dataset large {{
  source "{path}"
  label repaid favorable 1
  protected sex privileged "male"
  protected race privileged "white"
}}
audit decisions on large {{ prediction approved favorable 1 }}
"""


@dataclass(frozen=True)
class Row:
    work: str
    baseline_seconds: float
    our_seconds: float
    # How many times faster FairML is; under 1 where it is slower.
    ratio: float
    baseline_megabytes: float
    our_megabytes: float


def write_large(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    sexes, races = pa.array(["female", "male"]), pa.array(["asian", "black", "other", "white"])

    def batch(size: int) -> pa.Table:
        sex, race = random.integers(2, size=size), random.integers(4, size=size)
        merit = random.normal(size=size) + 0.2 * sex
        return pa.table(
            {
                "sex": sexes.take(sex),
                "race": races.take(race),
                "repaid": (merit + random.normal(size=size) > 0).astype(np.int64),
                "approved": (merit > 0.3).astype(np.int64),
            }
        )

    writer = csv.CSVWriter if path.suffix == ".csv" else parquet.ParquetWriter
    with writer(path, batch(0).schema) as file:
        for start in range(0, rows, BATCH):
            file.write_table(batch(min(BATCH, rows - start)))


def compare(work: str, model_text: str, path: Path, baseline: str, folder: Path) -> list[Row]:
    model, cache = folder / "audit.fairml", folder / "cache"
    model.write_text(model_text.format(path=path.as_posix()), encoding="utf-8")
    by_hand = timed(BY_HAND, baseline, path, str(RESAMPLES_TIMED), cache=cache)
    resampling = json.loads(by_hand.output).get("seconds_resampling", 0)
    seconds = by_hand.seconds + resampling * (RESAMPLES / RESAMPLES_TIMED - 1)
    rows = []
    for backend in BACKENDS:
        command = ("-m", "fairml", "run", model, "--backend", backend, "-o", folder / "out")
        ours = timed(*command, cache=cache)
        row = Row(
            f"{work} on {backend}",
            seconds,
            ours.seconds,
            seconds / ours.seconds,
            by_hand.megabytes,
            ours.megabytes,
        )
        print(
            f"| {row.work} | {row.baseline_seconds:.1f} s | {row.our_seconds:.1f} s "
            f"| {row.ratio:.2f} | {row.baseline_megabytes:.0f} MB | {row.our_megabytes:.0f} MB |",
            flush=True,
        )
        rows.append(row)
    return rows


def main(large_rows: int = 50_000_000) -> list[Row]:
    """Print and return a row for each piece of work and backend."""
    print("| Work | Baseline | FairML | Ratio | Baseline's memory | FairML's |")
    print("|---" * 6 + "|")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if public := os.environ.get("FAIRML_DATA"):
            census = Path(public, "ACSIncome.test.parquet").resolve()
            rows += compare("332,900 census rows", CENSUS, census, "bootstrap", folder)
        for suffix in ("parquet", "csv"):
            # The smaller file shows whether memory grows with the rows.
            for size in (large_rows // 10, large_rows):
                write_large(path := folder / f"large.{suffix}", size)
                rows += compare(f"{size:,} rows of {suffix}", LARGE, path, "read", folder)
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large-rows", type=int, default=50_000_000)
    main(parser.parse_args().large_rows)
