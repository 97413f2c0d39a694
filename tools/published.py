"""Sets a run's results beside the figures in samples/aif360/published.toml."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import sqrt
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from scipy import stats

from fairml.results import Results

Record = dict[str, Any]

MODELS = Path(__file__).parents[1] / "samples" / "aif360"
STUDIES: dict[str, Any] = tomllib.loads((MODELS / "published.toml").read_text(encoding="utf-8"))
TOLERANCE = 0.005
AGREES, NOISE, DIFFERS, NOT_RUN = "agrees", "within sampling error", "differs", "not run"


@dataclass(frozen=True)
class Figure:
    row: str
    name: str
    published: float
    ours: float | None
    verdict: str
    cause: str | None
    # Where ours must lie, for a figure with a cause.
    within: list[float] | None


def figures(model: str, results: Results | None) -> Iterator[Figure]:
    for row in STUDIES[model]["rows"]:
        for name, published in row["figures"].items():
            ours, verdict = None, NOT_RUN
            if results is not None:
                found = _records(results, row, name)
                ours = mean(record["value"] for record in found)
                if abs(ours - published) <= row.get("tolerance", TOLERANCE):
                    verdict = AGREES
                else:
                    near = row.get("noise") and abs(ours - published) <= _sampling_error(found)
                    verdict = NOISE if near else DIFFERS
            within = row.get("within", {}).get(name)
            yield Figure(row["name"], name, published, ours, verdict, row.get("cause"), within)


def code_lines(text: str, comment: str) -> int:
    """The lines that are neither blank nor a comment, as the notebooks' were counted."""
    lines = (line.strip() for line in text.splitlines())
    return sum(bool(line) and not line.startswith(comment) for line in lines)


def _records(results: Results, row: Mapping[str, Any], name: str) -> list[Record]:
    """One record of the figure for each round, with the figure as its `value`."""
    table = "variants" if name == "cutoff" else row.get("table", "measures")
    where = {"split": "test", "metric": name, **row.get("where", {})}
    if "attribute" not in where:
        where["side_effect"] = False
    found = [
        record
        for record in results[table]
        if re.search(row["variant"], record["variant"])
        and all(record.get(key) in (wanted, None) for key, wanted in where.items())
    ]
    if table == "details":
        found = [record | {"value": record["records"][-1][name]} for record in found]
    elif table != "measures":
        found = [record | {"value": record[name]} for record in found]
    if not found or len({record["repeat"] for record in found}) < len(found):
        raise LookupError(f"{row['name']}: {len(found)} records match {name}.")
    return found


def _sampling_error(found: list[Record]) -> float:
    """How far one independent run may lie from ours, 95 times in 100."""
    rounds = len(found)
    if rounds > 1:
        spread = stdev(record["value"] for record in found)
        return float(stats.t.ppf(0.975, rounds - 1)) * spread * sqrt(1 + 1 / rounds)
    (only,) = found
    return 0.0 if only.get("low") is None else (only["high"] - only["low"]) / sqrt(2)
