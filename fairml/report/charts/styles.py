"""One meaning for each colour and shape throughout a study's charts.

A colour is a mitigation, and ink is none. A shape is a classifier. Groups get neither colour.
"""

from collections.abc import Iterable

from fairml.report.blocks import Key, Style
from fairml.report.view.study import Study, remembered
from fairml.report.view.variant import Variant

# As many as report.css has. The colour after the last is grey, and is shared by all the rest.
COLOURS, SHAPES, DASHES = 8, 8, 4
GREY = COLOURS + 1


def _classifier(variant: Variant) -> str:
    return variant.record["classifier"] or ""


@remembered
def _colours(study: Study) -> dict[str, int]:
    families = dict.fromkeys(v.family for v in [*study.focus, *study.ran] if v.is_mitigated)
    return {family: min(place, GREY) for place, family in enumerate(families, start=1)}


@remembered
def _shapes(study: Study) -> dict[Variant, tuple[str, int]]:
    """Classifiers that differ only in their arguments share a shape if there are too many."""
    names = {variant: _classifier(variant) for variant in study.ran}
    if len(set(names.values())) > SHAPES:
        names = {variant: variant.classifier for variant in study.ran}
    places = {name: place % SHAPES for place, name in enumerate(dict.fromkeys(names.values()))}
    return {variant: (name, places[name]) for variant, name in names.items()}


def style_of(study: Study, variant: Variant) -> Style:
    shape = _shapes(study)[variant][1]
    return Style(_colours(study).get(variant.family, 0), shape, shape % DASHES)


def legend(study: Study, variants: Iterable[Variant]) -> list[Key]:
    shown = list(variants)
    colours = {style_of(study, v).colour: v.family for v in shown}
    keys = [
        Key("Other mitigations" if colour == GREY else family, Style(colour))
        for colour, family in sorted(colours.items())
    ]
    shapes = dict(_shapes(study)[variant] for variant in shown)
    if len(shapes) > 1:
        keys += [Key(name, Style(GREY, shape), "hollow") for name, shape in shapes.items()]
    return keys


def in_ink(place: int) -> Style:
    """For lines that are not variants."""
    return Style(0, place % SHAPES, place % DASHES)
