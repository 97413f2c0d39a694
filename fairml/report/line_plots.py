"""Plots of lines: sweeps, rankings, threshold curves and calibration."""

import math
from collections.abc import Iterable, Sequence
from functools import partial

from matplotlib.axes import Axes

from fairml.report import canvas, words
from fairml.report.blocks import Figure, Key
from fairml.report.measure_tables import grouped
from fairml.report.records import Record, Variant, describe
from fairml.report.sweeps import Sweep, ranks
from fairml.report.variant_tables import Measure
from fairml.report.view import Study

Style = tuple[str, str, str]
_OTHER: Style = ("", "―", "#b4bac4")
_MOST_MARKERS = 12
_MOST_TICKS = 8


def _styles(names: Iterable[str]) -> dict[str, Style]:
    spare = iter(canvas.STYLES)
    return {name: next(spare, _OTHER) for name in dict.fromkeys(names)}


def _legend(styles: dict[str, Style]) -> list[Key]:
    keys = [Key(style[1], style[2], name) for name, style in styles.items() if style != _OTHER]
    if others := len(styles) - len(keys):
        keys.append(Key(_OTHER[1], _OTHER[2], f"{others} more"))
    return keys


def _line(axes: Axes, points: Sequence[tuple[float, float | None]], style: Style) -> None:
    """An undefined value leaves a hole in the line."""
    axes.plot(
        [x for x, _ in points],
        [math.nan if y is None else y for _, y in points],
        color=style[2],
        marker=style[0],
        markersize=4.5,
        markevery=max(len(points) // _MOST_MARKERS, 1),
        linewidth=1.3,
    )


def _title(measure: Measure) -> str:
    return words.heading(measure[0]) + (f" by {measure[1]}" if measure[1] else "")


def _shade(axes: Axes, study: Study, measure: Measure) -> None:
    band = study.band(*measure)
    ideal = describe(measure[0]).ideal if measure[1] else None
    canvas.shade(axes, band[1] if band else None, ideal, upright=False)


def _sweep_axis(axes: Axes, sweep: Sweep) -> None:
    places = list(sweep.places.values())
    spans_decades = sweep.numeric and places[0] > 0 and places[-1] / places[0] >= 100
    if spans_decades and places[len(places) // 2] < places[-1] / 4:
        axes.set_xscale("log")
        axes.minorticks_off()
    elif sweep.numeric and len(places) > 5:
        return
    step = math.ceil(len(places) / _MOST_TICKS)
    axes.set_xticks(places[::step], [words.printable(text) for text in sweep.places][::step])


def _sweep_styles(sweep: Sweep) -> tuple[list[Style], list[Key]]:
    styles = _styles(line.name for line in sweep.lines)
    return [styles[line.name] for line in sweep.lines], _legend(styles)


def sweep_curves(study: Study, sweep: Sweep, measures: Sequence[Measure]) -> Figure:
    styles, legend = _sweep_styles(sweep)

    def draw(measure: Measure, axes: Axes) -> None:
        for line, style in zip(sweep.lines, styles, strict=True):
            points = [
                (place, line.variants[text].value(*measure, study.split))
                for text, place in sweep.places.items()
                if text in line.variants
            ]
            _line(axes, points, style)
        _sweep_axis(axes, sweep)
        _shade(axes, study, measure)

    panels = [canvas.panel(sweep.parameter, _title(m), partial(draw, m)) for m in measures]
    note = f"Values are from {words.split(study.split)}."
    variants = [variant for line in sweep.lines for variant in line.variants.values()]
    if variants[0].classifier and len({variant.classifier for variant in variants}) == 1:
        note += f" Every line uses {variants[0].classifier}."
    if held := [f"{name} at {value}" for name, value in sweep.fixed.items()]:
        note += f" The plots hold {words.listing(held)}."
    if any(variant.flags for variant in variants):
        note += " Some of these variants are flagged: see the table of variants."
    return Figure(f"Along {sweep.parameter}", panels, legend, note)


def ranking(study: Study, sweep: Sweep, measures: Sequence[Measure]) -> Figure:
    styles, legend = _sweep_styles(sweep)

    def draw(measure: Measure, axes: Axes) -> None:
        ranked = ranks(study, sweep, measure)
        for index, style in enumerate(styles):
            _line(axes, [(x, ranked[text].get(index)) for text, x in sweep.places.items()], style)
        _sweep_axis(axes, sweep)
        axes.set_yticks(range(1, len(styles) + 1, math.ceil(len(styles) / _MOST_TICKS)))
        axes.set_ylim(len(styles) + 0.4, 0.6)

    panels = [
        canvas.panel(sweep.parameter, f"Rank by {words.metric(m[0])}", partial(draw, m))
        for m in measures
    ]
    note = "Rank 1 is nearest the ideal. Variants flagged as trivial are not ranked."
    return Figure(f"How the ranking changes with {sweep.parameter}", panels, legend, note)


def threshold_curves(study: Study, variants: Sequence[Variant]) -> Figure | None:
    """The key measures as the cut-off moves, for a variant and its baseline."""
    curves: dict[Measure, dict[Variant, list[Record]]] = {}
    split = next((r["split"] for v in variants for r in v.tables["curves"]), "")
    for variant in variants:
        records = variant.records("curves", split=split, repeat=study.shown_round(variants[-1]))
        for (metric, attribute), points in grouped(records, "metric", "attribute").items():
            curves.setdefault((metric, attribute), {})[variant] = points
    if not curves:
        return None
    overall = [m for m in [*study.key_measures, *curves] if m in curves and m[1] is None]
    gaps = [m for m in [*study.key_measures, *curves] if m in curves and m[1] is not None]
    styles = _styles(variant.label for lines in curves.values() for variant in lines)

    def draw(measure: Measure, axes: Axes) -> None:
        for variant, points in curves[measure].items():
            style = styles[variant.label]
            _line(axes, [(point["cutoff"], point["value"]) for point in points], style)
            for record in variant.rounds:
                if record["repeat"] == points[0]["repeat"] and record.get("cutoff") is not None:
                    axes.axvline(record["cutoff"], color=style[2], linestyle=":", linewidth=1.2)
        _shade(axes, study, measure)

    panels = [canvas.panel("Cut-off", _title(m), partial(draw, m)) for m in overall[:1] + gaps[:1]]
    note = (
        f"What other cut-offs would give on {study.rows(split, variants[-1])}."
        + " A dotted line is the one in use." * (not study.is_audit)
    )
    return Figure("", panels, _legend(styles), note)


def calibration(study: Study, variant: Variant, attribute: str) -> Figure:
    groups = grouped(study.shown(variant, "calibration", attribute=attribute), "group")
    styles = _styles(name for (name,) in groups)

    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], color=canvas.GREY, linestyle="--", linewidth=0.8)
        for (name,), bands in groups.items():
            points = [
                (b["mean_score"], b["base_rate"]) for b in bands if b["mean_score"] is not None
            ]
            _line(axes, sorted(points, key=lambda point: point[0]), styles[name])

    note = "On the dashed line, a score is the true chance. Bands with few rows stray by chance."
    return Figure(
        "", [canvas.panel("Mean score", "Share truly favourable", draw)], _legend(styles), note
    )
