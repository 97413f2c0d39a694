"""Performance against the gap: of the variants, and of the bounds that a search tried."""

from fairml.report import words
from fairml.report.blocks import Figure, Key, Line, Mark, Plot, Style
from fairml.report.charts import styles
from fairml.report.charts.axes import band_keys, lines, scale_for
from fairml.report.scale import Scale
from fairml.report.view.estimate import Estimate
from fairml.report.view.front import front, notable, points
from fairml.report.view.metric import Measure
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, grouped
from fairml.results import TradeOffRecord


def variants(study: Study) -> Figure | None:
    gap, placed = study.gap(), points(study)
    if gap is None or len(placed) < 2:
        return None
    performance, numbered = study.performances[0], set(notable(study))
    marks = []
    # Later marks cover earlier ones.
    for variant in sorted(placed, key=lambda v: (v is study.selected, v in numbered)):
        x, y = (variant.estimates[measure, study.split] for measure in (gap, performance))
        chosen = variant is study.selected
        marks.append(
            Mark(
                x if chosen else Estimate(x.value, range=x.range),
                y if chosen else Estimate(y.value, range=y.range),
                styles.style_of(study, variant),
                f"{variant.number}. {variant.label}: {gap.metric.title} {x.text}, "
                f"{performance.metric.title} {y.text}",
                variant.number if variant in numbered else None,
                hollow=bool(variant.flags),
                ringed=chosen,
                whiskers=chosen,
            )
        )
    edge = Style(styles.GREY)
    plot = Plot(
        scale_for(study, gap, (mark.across for mark in marks)),
        scale_for(study, performance, (mark.up for mark in marks)),
        words.capital(study.title(gap)),
        performance.metric.heading,
        marks,
        [Line([placed[variant] for variant in front(study)], edge)],
    )
    legend = styles.legend(study, placed)
    legend.append(Key("The front: no variant beats these on both counts", edge, "line"))
    if study.selected in placed:
        spread = "standard deviations" if study.rounds > 1 else "95% intervals"
        legend.append(Key(f"Selected, with its {spread}", look="ringed"))
    better = "Lower" if performance.metric.entry.ideal == 0 else "Higher"
    note = f"{better} is better, and nearer the dashed line is more even."
    note += " A hollow mark is flagged." * any(variant.flags for variant in placed)
    note += (
        f" Point at a mark for its name; numbers refer to the table. Values are from {study.rows()}"
    )
    note += ", while selection used the validation rows." if study.selected else "."
    if missing := len(study.ran) - len(placed):
        note += f" Left out for an undefined value: {words.count(missing, 'variant')}."
    return Figure("", [plot], legend + band_keys(study, [gap, performance]), note)


def searched(study: Study) -> tuple[Variant, list[TradeOffRecord]] | None:
    """The curves of the variant in focus or, failing that, of the first that has any."""
    for variant in [*study.focus, *study.ran]:
        repeat = study.shown_round(variant)
        if records := [r for r in variant.tables["trade_offs"] if r["repeat"] == repeat]:
            return variant, records
    return None


def bounds(study: Study) -> Figure | None:
    """What a looser or a tighter bound would cost."""
    if not (found := searched(study)):
        return None
    variant, records = found
    style, plots = styles.style_of(study, variant), []
    for own in grouped(records, lambda r: (r["requirement"], r["attribute"])).values():
        metric, objective = study.metric(own[0]["metric"]), study.metric(own[0]["objective_metric"])
        marks = [
            Mark(
                Estimate(_bound(study, record)),
                Estimate(record["objective"]),
                style,
                f"Bound {words.span((record['low'], record['high']))}: {objective.title} "
                f"{words.number(record['objective'], fine=True)}",
                ringed=record["chosen"],
            )
            for record in own
            if record["objective"] is not None
        ]
        if len(marks) > 1:
            plots.append(
                Plot(
                    Scale.around((mark.across for mark in marks), possible=metric.entry.bounds),
                    Scale.around(mark.up for mark in marks),
                    f"Bound on the {study.title(Measure(metric, own[0]['attribute']))}",
                    objective.heading,
                    marks,
                    lines(sorted((m.across.value or 0, m.up.value or 0) for m in marks), style),
                )
            )
    note = (
        f"For {variant.label}, as its search estimated on the validation rows, with the other "
        "requirements held and a margin for sampling error."
    )
    return (
        Figure("", plots, [Key("The study's own bound", style, "ringed")], note) if plots else None
    )


def _bound(study: Study, record: TradeOffRecord) -> float:
    """The end that stands for a range: the lower for a ratio, and else the upper."""
    ends = [end for end in (record["low"], record["high"]) if end is not None] or [0]
    return ends[0] if study.metric(record["metric"]).entry.ideal == 1 else ends[-1]
