"""Swept parameters as lines of variants, and how the lines rank at each value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairml.report import words
from fairml.report.view.metric import Measure
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant

# As many as have a style of their own.
MOST_LINES = 8


@dataclass(frozen=True)
class Series:
    """The variants that differ only in one parameter, by its value as text."""

    series: str
    # The values of the other swept parameters.
    rest: str
    variants: dict[str, Variant]

    @property
    def name(self) -> str:
        return f"{self.series}, {self.rest}" if self.rest else self.series


@dataclass(frozen=True)
class Sweep:
    parameter: str
    # Each value as text, and its place on an axis.
    places: dict[str, float]
    numeric: bool
    lines: list[Series]
    # The values at which other parameters are held.
    fixed: Mapping[str, str]

    @property
    def is_contest(self) -> bool:
        """Whether several mitigations run through the same three or more values."""
        families = {v.family for line in self.lines for v in line.variants.values()}

        complete = sum(len(line.variants) == len(self.places) for line in self.lines)
        return len(families) > 1 and complete > 1 and len(self.places) > 2


def _spelled(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return words.exact(value) if isinstance(value, int | float) else str(value)


def _renamed(lines: list[Series]) -> list[Series]:
    """Name the series by their mitigations alone, where that tells them apart."""
    short, classifiers = {}, set()
    for line in lines:
        variant = next(iter(line.variants.values()))
        short[line.series] = variant.family + f" on {variant.backend}" * bool(variant.backend)
        classifiers.add(variant.classifier)
    if len(short) == 1 or len(classifiers) > 1 or len(set(short.values())) < len(short):
        return lines
    return [replace(line, series=short[line.series]) for line in lines]


def _held(study: Study) -> dict[str, str]:
    """A value at which to hold each parameter: that of the variant in focus, or else the first."""
    held: dict[str, str] = {}
    for variant in [*study.focus, *study.ran]:
        held = {name: _spelled(value) for name, value in variant.record["sweep"].items()} | held
    return held


def _lines(variants: Sequence[Variant], parameter: str) -> list[Series]:
    lines: dict[tuple[str, str], Series] = {}
    for variant in variants:
        swept = variant.record["sweep"]
        others = [f"{name} = {_spelled(v)}" for name, v in swept.items() if name != parameter]
        key = (variant.record["series"], ", ".join(others))
        lines.setdefault(key, Series(*key, {})).variants[_spelled(swept[parameter])] = variant
    return _renamed(list(lines.values()))


def sweeps(study: Study) -> list[Sweep]:
    """Each swept parameter. Where its lines would be too many, the other parameters are held."""
    found = []
    held = _held(study)
    for parameter in dict.fromkeys(name for v in study.ran for name in v.record["sweep"]):
        variants = [variant for variant in study.ran if parameter in variant.record["sweep"]]
        values = {
            _spelled(value): value for value in (v.record["sweep"][parameter] for v in variants)
        }
        numeric = all(type(value) in (int, float) for value in values.values())
        places = {text: float(index) for index, text in enumerate(values)}
        if numeric:
            places = dict(sorted(values.items(), key=lambda pair: pair[1]))
        lines = _lines(variants, parameter)
        fixed: dict[str, str] = {}
        if len(lines) > MOST_LINES:
            swept = {name for variant in variants for name in variant.record["sweep"]}
            fixed = {name: text for name, text in held.items() if name in swept - {parameter}}
            variants = [variant for variant in variants if _is_at(variant, fixed)]
            lines = [replace(line, rest="") for line in _lines(variants, parameter)]
        if len(places) > 1 and lines:
            found.append(Sweep(parameter, places, numeric, lines, fixed))
    return found


def _is_at(variant: Variant, fixed: Mapping[str, str]) -> bool:
    swept = variant.record["sweep"]
    return all(_spelled(swept[name]) == text for name, text in fixed.items() if name in swept)


def ranks(study: Study, sweep: Sweep, measure: Measure) -> dict[str, dict[int, int]]:
    """At each value, the rank of each line by its index. 1 is best, and ties share a rank."""
    ranked = {}
    for text in sweep.places:
        costs = {
            index: round(measure.metric.distance(value), 12)
            for index, line in enumerate(sweep.lines)
            if text in line.variants
            and "trivial" not in line.variants[text].flags
            and (value := line.variants[text].value(measure, study.split)) is not None
        }
        ordered = sorted(costs.values())
        ranked[text] = {index: ordered.index(cost) + 1 for index, cost in costs.items()}
    return ranked
