"""Plots of lines: sweeps, rankings, cut-offs and calibration."""

import math
from collections.abc import Sequence
from dataclasses import replace

from fairml.report import words
from fairml.report.blocks import Figure, Key, Line, Mark, Plot, Style
from fairml.report.charts import styles
from fairml.report.charts.axes import band_keys, lines, scale_for
from fairml.report.scale import SHARES, Scale
from fairml.report.view import vocabulary
from fairml.report.view.estimate import Estimate
from fairml.report.view.metric import Measure
from fairml.report.view.study import Study
from fairml.report.view.sweeps import Sweep, ranks
from fairml.report.view.variant import Variant, grouped, is_compared, on

_MOST_GROUPS = 4
# For each series of a sweep, a value at each of the sweep's places.
Values = list[dict[str, float | None]]


def _sweep_scale(sweep: Sweep) -> Scale:
    if not sweep.numeric:
        return Scale.of_names(list(sweep.places))
    places = list(sweep.places.values())
    step = math.ceil(len(places) / 5)
    named = [(place, text) for text, place in sweep.places.items()][::step]
    spans_decades = places[0] > 0 and places[-1] / places[0] >= 100
    if spans_decades and places[len(places) // 2] < places[-1] / 4:
        return Scale(places[0] / 1.5, places[-1] * 1.5, named=named, logarithmic=True)
    return replace(Scale.around(map(Estimate, places)), named=named if len(places) <= 3 else ())


def _series_styles(study: Study, sweep: Sweep) -> list[Style]:
    """Series of one mitigation share its colour, and differ in their dashes."""
    found: list[Style] = []
    for series in sweep.lines:
        style = styles.style_of(study, next(iter(series.variants.values())))
        alike = sum(other.colour == style.colour for other in found)
        found.append(replace(style, dash=alike % styles.DASHES))
    return found


def _along(study: Study, sweep: Sweep, values: Values, up: Scale, title: str) -> Plot:
    marks, drawn = [], []
    for series, own, style in zip(sweep.lines, values, _series_styles(study, sweep), strict=True):
        placed = [(text, place) for text, place in sweep.places.items() if text in series.variants]
        drawn += lines([(place, own[text]) for text, place in placed], style)
        for text, place in placed:
            variant, value = series.variants[text], own[text]
            if value is not None:
                tip = f"{variant.label}: {words.short(value)}"
                style_ = styles.style_of(study, variant)
                marks.append(
                    Mark(Estimate(place), Estimate(value), style_, tip, hollow=bool(variant.flags))
                )
    return Plot(_sweep_scale(sweep), up, sweep.parameter, title, marks, drawn)


def _sweep_legend(study: Study, sweep: Sweep) -> list[Key]:
    pairs = zip(sweep.lines, _series_styles(study, sweep), strict=True)
    return [Key(series.name, style, "line") for series, style in pairs]


def sweep_curves(study: Study, sweep: Sweep, measures: Sequence[Measure]) -> Figure:
    plots = []
    for measure in measures:
        values: Values = [
            {text: variant.value(measure, study.split) for text, variant in series.variants.items()}
            for series in sweep.lines
        ]
        up = scale_for(study, measure, (Estimate(v) for own in values for v in own.values()))
        plots.append(_along(study, sweep, values, up, words.capital(study.title(measure))))
    note = f"Values are from {study.rows()}."
    variants = [variant for series in sweep.lines for variant in series.variants.values()]
    if variants[0].classifier and len({variant.classifier for variant in variants}) == 1:
        note += f" Every line uses {variants[0].classifier}."
    if held := [f"{name} at {value}" for name, value in sweep.fixed.items()]:
        note += f" The plots hold {words.listing(held)}."
    note += " A hollow mark is flagged." * any(variant.flags for variant in variants)
    legend = _sweep_legend(study, sweep) + band_keys(study, measures)
    return Figure(f"Along {sweep.parameter}", plots, legend, note)


def ranking(study: Study, sweep: Sweep, measures: Sequence[Measure]) -> Figure:
    count = len(sweep.lines)
    step = math.ceil(count / 8)
    # The ends are swapped, which puts the first rank on top.
    up = Scale(count + 0.4, 0.6, named=[(rank, str(rank)) for rank in range(1, count + 1, step)])
    plots = []
    for measure in measures:
        ranked = ranks(study, sweep, measure)
        values: Values = [
            {text: ranked[text].get(i) for text in sweep.places} for i in range(count)
        ]
        plots.append(_along(study, sweep, values, up, f"Rank by {measure.metric.title}"))
    note = "Rank 1 is nearest the ideal. Variants flagged as trivial are not ranked."
    title = f"How the ranking changes with {sweep.parameter}"
    return Figure(title, plots, _sweep_legend(study, sweep), note)


def cutoffs(study: Study) -> Figure | None:
    """The key measures as the cut-off moves, for a variant and its baseline."""
    variants = [variant for variant in study.focus_and_baselines if variant.tables["curves"]]
    if not variants:
        return None
    variants = variants[: styles.DASHES]
    split, repeat = variants[0].tables["curves"][0]["split"], study.shown_round(variants[-1])
    curves = {v: grouped(on(v.tables["curves"], split, repeat), study.measure) for v in variants}
    offered = [m for own in curves.values() for m in own]
    wanted = [measure for measure in (*study.key_measures, *offered) if measure in offered]
    shown = [*[m for m in wanted if not m.attribute][:1], *[m for m in wanted if m.attribute][:1]]
    looks = {v: replace(styles.style_of(study, v), dash=i) for i, v in enumerate(variants)}
    plots = []
    for measure in shown:
        points = {
            v: [(r["cutoff"], r["value"]) for r in own.get(measure, ())]
            for v, own in curves.items()
        }
        up = scale_for(study, measure, (Estimate(y) for own in points.values() for _, y in own))
        drawn = [line for v, own in points.items() for line in lines(own, looks[v])]
        drawn += [
            Line([(cutoff, up.low), (cutoff, up.high)], replace(looks[variant], dash=2))
            for variant in variants
            for record in variant.rounds
            if record["repeat"] == repeat and (cutoff := record["cutoff"]) is not None
        ]
        plots.append(
            Plot(Scale(0, 1), up, "Cut-off", words.capital(study.title(measure)), [], drawn)
        )
    verb = vocabulary.favourable(study, variants[-1]).singular
    legend = [Key(variant.label, style, "line") for variant, style in looks.items()]
    note = (
        f"The cut-off is the score that decides who {verb}. These are the values that "
        f"other cut-offs would give on {study.shown_rows(variants[-1], split)}. An upright dotted "
        "line is the one in use."
    )
    return Figure("", plots, legend + band_keys(study, shown), note) if plots else None


def calibration(study: Study, variant: Variant, attribute: str) -> Figure | None:
    """For the largest groups."""
    groups = sorted(filter(is_compared, study.groups(variant, attribute)), key=lambda g: -g["rows"])
    shown = study.shown(variant, variant.tables["calibration"])
    bands = grouped((b for b in shown if b["attribute"] == attribute), lambda band: band["group"])
    names = [group["group"] for group in groups if group["group"] in bands][:_MOST_GROUPS]
    marks, drawn, legend = [], [Line([(0, 0), (1, 1)], Style(styles.GREY, dash=2))], []
    for place, name in enumerate(names):
        style = styles.in_ink(place)
        points = sorted(
            (score, rate, band["rows"])
            for band in bands[name]
            if (score := band["mean_score"]) is not None and (rate := band["base_rate"]) is not None
        )
        drawn += lines([point[:2] for point in points], style)
        for score, rate, rows in points:
            tip = f"{name}: {words.percent(rate)} of {rows:,} at a score of {words.number(score)}"
            marks.append(Mark(Estimate(score), Estimate(rate), style, tip, hollow=place % 2 == 1))
        legend.append(Key(name, style, "hollow" if place % 2 else "mark"))
    note = (
        "A score should mean the same in every group: equal scores, equal outcomes. On the dotted "
        "line, a score is the true chance. Bands with few rows stray by chance."
    )
    plot = Plot(
        Scale(0, 1), SHARES, "Mean score", f"Share {vocabulary.labelled(study)}", marks, drawn
    )
    return Figure("", [plot], legend, note) if marks else None
