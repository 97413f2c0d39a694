"""Makes up loan applications, and decides them with a bias."""

from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv, parquet

BATCH_ROWS = 250_000
# Chosen so that the sample model meets its requirement with its whole interval.
SEED = 3

# The planted bias, in log-odds of approval, between applicants with the same finances.
WOMEN_PENALTY = 2.0
YOUNG_PENALTY = 0.8
SOUTH_PENALTY = 0.6

# The share of women and of men in each occupation, which makes it a proxy for sex.
OCCUPATIONS = {
    "care": (0.27, 0.03),
    "education": (0.22, 0.05),
    "office": (0.25, 0.08),
    "retail": (0.14, 0.12),
    "engineering": (0.06, 0.24),
    "transport": (0.03, 0.21),
    "construction": (0.03, 0.27),
}
REGIONS = {"north": 0.32, "south": 0.26, "east": 0.24, "west": 0.18}
HOUSING = {"rent": 0.45, "mortgage": 0.38, "own": 0.17}
PURPOSES = {"car": 0.3, "debt": 0.3, "home": 0.25, "business": 0.15}


def write(file: BinaryIO, rows: int, *, as_parquet: bool = False, seed: int = SEED) -> None:
    """Write any number of rows in flat memory."""
    schema = _applications(np.random.RandomState(seed), 0, 0).schema
    unquoted = csv.WriteOptions(quoting_style="none", include_header=False)
    if not as_parquet:
        file.write(",".join(schema.names).encode() + b"\n")
    with (
        parquet.ParquetWriter(file, schema)
        if as_parquet
        else csv.CSVWriter(file, schema, write_options=unquoted)
    ) as writer:
        for batch in batches(rows, seed):
            writer.write_batch(batch)


def batches(rows: int, seed: int = SEED) -> Iterator[pa.RecordBatch]:
    # NumPy promises that RandomState gives the same numbers in every version.
    random = np.random.RandomState(seed)
    for start in range(0, rows, BATCH_ROWS):
        yield _applications(random, start, min(BATCH_ROWS, rows - start))


def _applications(random: np.random.RandomState, start: int, rows: int) -> pa.RecordBatch:
    def draw(shares: Mapping[str, float]) -> NDArray[Any]:
        return random.choice(len(shares), rows, p=list(shares.values()))

    def sometimes(share: float) -> NDArray[Any]:
        return random.random_sample(rows) < share

    woman = sometimes(0.46)
    age = np.minimum(18 + random.gamma(2.6, 8.0, rows), 79).astype(np.int64)
    region, housing, purpose = draw(REGIONS), draw(HOUSING), draw(PURPOSES)
    jobs = [draw({job: shares[sex] for job, shares in OCCUPATIONS.items()}) for sex in (0, 1)]
    years = ((age - 17) * random.beta(1.5, 3.0, rows)).astype(np.int64)
    part_time = random.random_sample(rows) < np.where(woman, 0.9, 0.06)
    hours = random.normal(np.where(part_time, 26, 41), 4).round().astype(np.int64)
    income = np.round(random.lognormal(10.55 + 0.012 * np.minimum(years, 20), 0.38), -2)
    amount = np.round(income * random.beta(2.2, 5.0, rows) + 1000, -2)
    score = np.clip(random.normal(665 + 1.2 * np.minimum(years, 20), 62), 300, 850).round()
    late = random.poisson(np.exp((600 - score) / 90))
    merit = (
        1.9
        + 0.024 * (score - 675)
        + 1.2 * np.log(income / 42_000)
        - 5.0 * (amount / income - 0.33)
        - 0.45 * late
        + 0.25 * housing
    )
    bias = WOMEN_PENALTY * woman + YOUNG_PENALTY * (age < 25) + SOUTH_PENALTY * (region == 1)
    approved = merit - bias + random.logistic(size=rows) > 0
    numbers = pa.array(np.arange(start + 1, start + rows + 1)).cast(pa.string())
    return pa.record_batch(
        {
            "applicant_id": pc.binary_join_element_wise(
                "SYNTHETIC", pc.utf8_lpad(numbers, 5, "0"), "-"
            ),
            "sex": _texts(woman, ["male", "female"]),
            "age": age,
            "region": _texts(region, list(REGIONS), sometimes(0.01)),
            "occupation": _texts(np.where(woman, *jobs), list(OCCUPATIONS)),
            "years_employed": pa.array(years, mask=sometimes(0.03)),
            "weekly_hours": hours,
            "income": pa.array(income.astype(np.int64), mask=sometimes(0.02)),
            "housing": _texts(housing, list(HOUSING)),
            "credit_score": score.astype(np.int64),
            "late_payments": late,
            "amount": amount.astype(np.int64),
            "purpose": _texts(purpose, list(PURPOSES)),
            "decision": _texts(approved, ["declined", "approved"]),
        }
    )


def _texts(codes: NDArray[Any], names: list[str], missing: NDArray[Any] | None = None) -> pa.Array:
    return pa.array(names).take(pa.array(codes.astype(np.int8), mask=missing))
