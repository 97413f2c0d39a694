"""Catalog entries as Markdown, for hovers and beside completions."""

from functools import cache
from typing import Any

from fairml.catalog import METRICS, Entry, Estimator, Metric, Mitigation, Parameter
from fairml.catalog.describing import accepted_by, default_of, facts_of
from fairml.language.constants import write_name, write_text
from fairml.language.wording import joined

STAGES = {
    "pre": "pre-processing",
    "in": "in-processing",
    "post": "post-processing",
    "own": "its own classifier",
}


@cache
def _methods(name: str) -> dict[str, Any]:
    """Each installed backend's title, with its way of writing the method, if it has one."""
    from fairml.generators.backends import all_backends

    return {backend.title: backend.method(name) for backend in all_backends().values()}


def backends_of(entry: Entry) -> list[str]:
    methods = _methods(entry.name).items()
    return [title for title, method in methods if method or not entry.needs_template]


def kind_of(entry: Entry) -> str:
    if isinstance(entry, Metric):
        return f"{entry.family} metric"
    if isinstance(entry, Mitigation):
        return STAGES[entry.stage]
    if isinstance(entry, Estimator):
        return "regressor" if entry.tasks == ("regression",) else "classifier"
    return "analysis"


def describe_entry(entry: Entry) -> str:
    facts = {"Range": _extent(*entry.bounds)} if isinstance(entry, Metric) else {}
    facts |= facts_of(entry)
    facts["Backends"] = joined(backends_of(entry))
    algorithms = {title: m.algorithm for title, m in _methods(entry.name).items() if m}
    if len(set(algorithms.values())) > 1:
        facts |= {f"On {title}": algorithm for title, algorithm in algorithms.items()}
    parameters = (f"`{each.name}`: {each.help}".rstrip(": ") for each in entry.parameters)
    paragraphs = [
        entry.help,
        "  \n".join(f"{heading}: {fact}" for heading, fact in facts.items()),
        "\n".join(f"- {parameter}" for parameter in parameters),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _extent(low: float | None, high: float | None) -> str:
    if low is None:
        return "any number" if high is None else f"at most {high:g}"
    return f"{low:g} or more" if high is None else f"{low:g}..{high:g}"


def describe_parameter(parameter: Parameter) -> str:
    facts = f"Takes: {accepted_by(parameter)}  \nDefault: {default_of(parameter)}"
    return "\n\n".join(filter(None, [f"**{parameter.name}**", parameter.help, facts]))


def written(value: Any, parameter: Parameter) -> str:
    """A value as a model would write it."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(written(item, parameter) for item in value)}]"
    if not isinstance(value, str):
        return str(value).lower()
    is_word = value in (*parameter.options, *METRICS) and value in (write_name(value), "none")
    return value if is_word else write_text(value)
