"""Catalog entries in words, for `fairml list` and the reference pages."""

from fairml.catalog.schema import Analysis, Entry, Estimator, Metric, Mitigation, Parameter
from fairml.phrases import spell_value

_TASKS = {"binary": "binary", "multiclass": "multi-class", "regression": "continuous"}
_KINDS = {
    "bool": "true, false",
    "text": "text",
    "column": "a column",
    "metric": "a metric",
    "list": "a list",
    "none": "none",
    "by_label": "[value = number]",
    "by_column": "[column = number]",
}


def default_of(parameter: Parameter) -> str:
    return "required" if parameter.required else spell_value(parameter.default)


def accepted_by(parameter: Parameter) -> str:
    """The values that it takes: "a number > 0, auto, none"."""
    parts: list[str] = []
    for kind in parameter.kinds:
        if kind == "option":
            parts += parameter.options
        elif kind in ("int", "float"):
            parts.append(f"a {'whole ' * (kind == 'int')}number{_range_of(parameter)}")
        else:
            parts.append(_KINDS[kind])
    return ", ".join(parts)


def labels_of(tasks: tuple[str, ...]) -> str:
    return ", ".join(_TASKS[task] for task in tasks)


def needs_of(entry: Entry) -> list[str]:
    needs = {"a privileged side": getattr(entry, "needs_sides", False)}
    needs["a validation part"] = entry.needs_validation
    match entry:
        case Mitigation():
            needs["the group at decision time"] = entry.group_at_decision
            needs["scores"] = entry.needs_scores
            needs["a classifier that takes weights"] = entry.emits_weights
            needs["unweighted rows"] = not entry.takes_weights
        case Estimator():
            needs["the group at decision time"] = entry.needs_sides
            needs["unweighted rows"] = not entry.takes_weights
            needs[f"the extra {entry.extra}"] = entry.extra is not None
        case Metric():
            needs["labels"] = entry.needs_labels
            needs["predictions"] = entry.needs_predictions and not entry.needs_scores
            needs["scores"] = entry.needs_scores
            needs["controls"] = entry.needs_controls
            needs["a repair of the features"] = entry.needs_repair
        case Analysis():
            needs["a fitted variant"] = entry.needs_predictor
    return [need for need, needed in needs.items() if needed]


def facts_of(entry: Entry) -> dict[str, str]:
    """What is worth knowing besides its help and parameters, by heading."""
    facts = {"Labels": labels_of(entry.tasks), "Needs": ", ".join(needs_of(entry))}
    match entry:
        case Mitigation():
            facts["Shrinks"] = entry.target
        case Estimator():
            facts["Class"] = entry.path or ""
            facts["Preset"] = ", ".join(f"{k} = {spell_value(v)}" for k, v in entry.presets.items())
        case Metric():
            facts["Ideal"] = "" if entry.ideal is None else f"{entry.ideal:g}"
            facts["Customary range"] = "..".join(f"{end:g}" for end in entry.customary or ())
    return {heading: fact for heading, fact in facts.items() if fact}


def _range_of(parameter: Parameter) -> str:
    low, high = parameter.minimum, parameter.maximum
    ends = [] if low is None else [f" {'>' if parameter.exclusive_minimum else '>='} {low:.12g}"]
    ends += [] if high is None else [f" {'<' if parameter.exclusive_maximum else '<='} {high:.12g}"]
    return " and".join(ends)
