"""Measures over time."""

from collections.abc import Sequence

from fairml.report import words
from fairml.report.blocks import Figure, Mark, Plot, Style
from fairml.report.charts.axes import band_keys, lines, scale_for
from fairml.report.scale import Scale
from fairml.report.view.estimate import Estimate
from fairml.report.view.metric import Measure
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, grouped

_MOST_PLOTS = 4


def over_time(study: Study, variant: Variant, measures: Sequence[Measure]) -> Figure | None:
    found = grouped(study.shown(variant, variant.tables["periods"]), study.measure)
    shown = [measure for measure in measures if measure in found][:_MOST_PLOTS]
    over = study.record["over"]
    if not (shown and over):
        return None
    across = (
        f"{words.capital(over['period'])} of {over['column']}" if over["period"] else over["column"]
    )
    plots = []
    for measure in shown:
        names = [record["period"] for record in found[measure]]
        values = [Estimate.of(r, r["verdict"], study.in_units) for r in found[measure]]
        marks = [
            Mark(
                Estimate(place),
                value,
                Style(),
                ", ".join(filter(None, [f"{names[place]}: {value.in_full}", value.standing])),
                ringed=found[measure][place]["latest"],
                whiskers=True,
            )
            for place, value in enumerate(values)
            if value.value is not None
        ]
        plots.append(
            Plot(
                Scale.of_names(names, 4),
                scale_for(study, measure, values),
                across,
                words.capital(study.title(measure)),
                marks,
                lines([(place, value.value) for place, value in enumerate(values)], Style()),
            )
        )
    note = "Upright lines are 95% intervals, and the latest period has a ring."
    return Figure("", plots, band_keys(study, shown), note)
