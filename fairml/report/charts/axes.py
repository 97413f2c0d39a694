"""Scales and lines that several charts share."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from fairml.report import words
from fairml.report.blocks import Key, Line, Style
from fairml.report.scale import Scale
from fairml.report.view.estimate import Estimate
from fairml.report.view.metric import Measure
from fairml.report.view.study import Study


def scale_for(study: Study, measure: Measure, estimates: Iterable[Estimate | None]) -> Scale:
    """With the measure's range and, for a gap, its ideal."""
    known = [estimate for estimate in estimates if estimate]
    band = next((e.range for e in known if e.range), None) or study.band(measure)
    entry = measure.metric.entry
    return Scale.around(known, band, entry.ideal if measure.attribute else None, entry.bounds)


def band_keys(study: Study, measures: Iterable[Measure]) -> list[Key]:
    texts = [
        f"{words.capital(study.range_name(measure))}: {words.span(band)}"
        for measure in measures
        if (band := study.band(measure))
    ]
    return [Key(text, look="band") for text in dict.fromkeys(texts)]


def lines(points: Sequence[tuple[float, float | None]], style: Style) -> list[Line]:
    """An undefined value leaves a hole in the line."""
    runs = groupby(points, key=lambda point: point[1] is not None)
    return [Line([(x, y or 0) for x, y in run], style) for known, run in runs if known]
