"""The plot of performance against the gap."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes

from fairml.report import canvas, words
from fairml.report.blocks import Figure, Key
from fairml.report.records import Variant, describe
from fairml.report.variant_tables import notable
from fairml.report.view import Study

# Where a point's number may go, in points. The selected variant's whiskers occupy its sides.
_SIDES = (8.5j, -9j, 8.5 + 0j, -8.5 + 0j)
_CORNERS = (9 + 9j, -9 + 9j, 9 - 10j, -9 - 10j)
_DIGIT, _CRAMPED, _ROOMY = 5, 7, 8.4
_UNMITIGATED = ("X", "✖", canvas.INK)
_OTHER = (".", "•", canvas.GREY)


def trade_off(study: Study) -> Figure:
    gap, attribute, performance = study.gap() or "", study.protect[0], study.performances[0]
    band = study.band(gap, attribute)
    families: dict[str, list[Variant]] = {}
    for variant in study.points:
        families.setdefault(variant.family, []).append(variant)
    spare = iter(canvas.STYLES)
    styles = {
        family: next(spare, _OTHER) if members[0].record["mitigation"] else _UNMITIGATED
        for family, members in families.items()
    }

    def draw(axes: Axes) -> None:
        size = 42 if len(study.points) <= 30 else 20
        for family, members in families.items():
            marker, _, colour = styles[family]
            xs, ys = zip(*(study.points[variant] for variant in members), strict=True)
            fills = ["white" if variant.flags else colour for variant in members]
            axes.scatter(xs, ys, size, fills, marker=marker, edgecolors=colour, zorder=3)
        if front := sorted(study.points[variant] for variant in study.front):
            axes.plot(*zip(*front, strict=True), color=canvas.GREY, linewidth=1.2, zorder=2)
        if study.selected in study.points:
            _ring(axes, study, study.selected)
        axes.margins(0.08, 0.12)
        canvas.shade(axes, band[1] if band else None, describe(gap).ideal, upright=True)
        _number(axes, study, [v for v in notable(study) if v in study.points])

    legend = [Key(sign, colour, family) for family, (_, sign, colour) in styles.items()]
    legend.append(Key("―", canvas.GREY, "Pareto front"))
    if study.selected in study.points:
        spread = "standard deviations" if study.rounds > 1 else "95% intervals"
        legend.append(Key("◎", canvas.INK, f"Selected, with its {spread}"))
    if any(variant.flags for variant in study.points):
        legend.append(Key("○", canvas.INK, "Hollow: flagged"))
    if band:
        legend.append(Key("▒", "#6f9f7d", f"{words.capital(band[0])}: {words.span(band[1])}"))
    better = "Lower" if describe(performance).ideal == 0 else "Higher"
    note = (
        f"{better} is better, and nearer the dashed line is more even. Numbers refer to the table. "
        f"Values are from {words.split(study.split)}"
    )
    note += ", while selection used the validation rows." if study.selected else "."
    if missing := len(study.ran) - len(study.points):
        note += f" Left out for an undefined value: {words.count(missing, 'variant')}."
    across = f"{words.heading(gap)} by {attribute}"
    return Figure("", [canvas.panel(across, words.heading(performance), draw)], legend, note)


def _ring(axes: Axes, study: Study, variant: Variant) -> None:
    x, y = study.points[variant]
    axes.scatter([x], [y], 190, "none", edgecolors=canvas.INK, linewidths=1.3, zorder=4)
    across = variant.estimate(study.gap() or "", study.protect[0], study.split)
    up = variant.estimate(study.performances[0], None, study.split)
    if across and across.low is not None and across.high is not None:
        axes.plot([across.low, across.high], [y, y], color=canvas.INK, linewidth=0.6, zorder=2)
    if up and up.low is not None and up.high is not None:
        axes.plot([x, x], [up.low, up.high], color=canvas.INK, linewidth=0.6, zorder=2)


def _number(axes: Axes, study: Study, variants: Sequence[Variant]) -> None:
    """Put each number on the side of its point with most room. In a crowd, some go without."""
    axes.get_ylim()  # Settles the limits, on which the transform depends.
    spots = {v: complex(*axes.transData.transform(study.points[v])) for v in study.points}
    taken = list(spots.values())
    for variant in sorted(variants, key=lambda variant: variant is not study.selected):
        label, chosen = str(variant.number), variant is study.selected
        # A number is a row of digits, each of which needs room.
        digits = [_DIGIT * (place - (len(label) - 1) / 2) for place in range(len(label))]
        places = [
            spots[variant] + offset + math.copysign(digits[-1], offset.real) * bool(offset.real)
            for offset in (_CORNERS if chosen else _SIDES + _CORNERS)
        ]
        room = [
            min(_ROOMY, *(abs(p + d - other) for d in digits for other in taken)) for p in places
        ]
        if max(room) < _CRAMPED and not chosen and len(variants) < len(spots):
            continue
        best = places[room.index(max(room))]
        taken += [best + digit for digit in digits]
        x, y = axes.transData.inverted().transform((best.real, best.imag))
        axes.text(x, y, label, size=8, ha="center", va="center", zorder=5)
