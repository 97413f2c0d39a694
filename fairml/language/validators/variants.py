"""Checks the variants that sweeps give: how many, none twice, each with arguments that agree."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from fairml.catalog import ANALYSES, ESTIMATORS, MITIGATIONS, Entry
from fairml.language import limits
from fairml.language.diagnostics import Diagnostics
from fairml.language.expressions import Items, Node
from fairml.language.facts import Facts, brings_classifier
from fairml.language.model import Call, Sweep, Threshold
from fairml.language.values import choices, entry_for, extent, parameter_for, value_of
from fairml.language.wording import as_code

_Catalog = Mapping[str, Entry]


def check_variants(facts: Facts, diagnostics: Diagnostics) -> None:
    study = facts.study
    prepare, analyses = study.calls("prepare"), study.calls("analyze")
    levels = [level for t in study.all(Threshold) for level in (t.value, t.rate) if level]
    own = sum(_count(*chain) for chain in facts.chains if brings_classifier(chain))
    wrapping = sum(_count(*chain) for chain in facts.chains if not brings_classifier(chain))
    classifiers = max(sum(map(_count, facts.classifiers)) + len(facts.predictions), 1)
    total = (classifiers * (1 + wrapping + len(facts.automatic_chains)) + own) * _count(
        *prepare, *levels
    )
    if total > limits.VARIANTS:
        if not diagnostics.has_error_in(study.span, "limit"):
            shown = f"{total:,}" if total < 10**12 else "far more"
            message = f"A study can have at most {limits.VARIANTS:,} variants; this has {shown}."
            fix = "Shorten the sweeps: they multiply, as do classifiers and mitigations."
            diagnostics.error("limit", study.name.span, message, fix)
        return
    groups: list[tuple[list[Sequence[Call]], _Catalog]] = [
        ([[call] for call in facts.classifiers], ESTIMATORS),
        (list(facts.chains), MITIGATIONS),
        ([prepare] if prepare else [], MITIGATIONS),
        ([[call] for call in analyses if _count(call) == 1], ANALYSES),
    ]
    for chains, catalog in groups:
        _check_repeats(chains, catalog, diagnostics)
        for call in (call for chain in chains for call in chain):
            _check_conflicts(call, catalog, facts, diagnostics)
    for level in levels:
        values = [value_of(node) for node in choices(level)]
        if any(values.count(value) > 1 for value in values):
            diagnostics.error("duplicate", level.span, "A value comes twice.", "Remove one.")


def _count(*nodes: Node) -> int:
    sweeps = (inner for node in nodes for inner in node.walk() if isinstance(inner, Sweep))
    return prod(max(_length(sweep), 1) for sweep in sweeps)


def _length(sweep: Sweep) -> int:
    if isinstance(sweep.series, Items):
        return len(sweep.series.items)
    ends = extent(sweep.series)
    return ends[2] if ends else 0


def _settings(call: Call, entry: Entry | None) -> Iterator[dict[str, Any]]:
    """The arguments of each variant of the call."""
    values = {}
    for argument in call.arguments:
        parameter = parameter_for(argument.name, entry.parameters if entry else ())
        name = parameter.name if parameter else argument.name.text
        values[name] = [value_of(node, parameter) for node in choices(argument.value)]
    return (dict(zip(values, each, strict=True)) for each in product(*values.values()))


def _spellings(call: Call, catalog: _Catalog) -> list[str]:
    entry = entry_for(call, catalog)
    name = entry.name if entry else call.name.text
    settings = (
        sorted(setting.items(), key=lambda pair: pair[0]) for setting in _settings(call, entry)
    )
    listings = (", ".join(f"{key} = {value}" for key, value in pairs) for pairs in settings)
    return [f"{name}({listing})" if listing else name for listing in listings]


def _check_repeats(
    chains: Sequence[Sequence[Call]], catalog: _Catalog, diagnostics: Diagnostics
) -> None:
    seen: dict[tuple[str, ...], Sequence[Call]] = {}
    for chain in chains:
        for variant in product(*(_spellings(call, catalog) for call in chain)):
            if first := seen.get(variant):
                span, earlier = (calls[0].span.to(calls[-1].span) for calls in (chain, first))
                message = f"{as_code(' then '.join(variant))} would run twice."
                see = None if first is chain else (earlier, "the first is here")
                diagnostics.error("duplicate", span, message, "Remove one.", see=see)
                break
            seen[variant] = chain


def _check_conflicts(call: Call, catalog: _Catalog, facts: Facts, diagnostics: Diagnostics) -> None:
    entry = entry_for(call, catalog)
    if not (entry and entry.conflict and facts.certain) or diagnostics.has_error_in(call.span):
        return
    defaults = {parameter.name: parameter.default for parameter in entry.parameters}
    for setting in _settings(call, entry):
        if sentence := entry.conflict(defaults | setting, facts.task):
            diagnostics.error("conflict", call.span, sentence, "Change the arguments.")
            return
