"""A draft as the text of a commented model."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import fields

from fairml.data import Between, Condition, Label, OneOf, Protected, Source
from fairml.language.constants import write_name, write_text
from fairml.language.rendering import printable
from fairml.starter.answers import HARMS, TASKS, Answers, Harm
from fairml.starter.draft import Draft

_WIDTH = 100
# For each harm: the requirement with a privileged side, the one without, and the constraint.
_GOALS: dict[Harm, tuple[str, str, str]] = {
    "selection": (
        "disparate_impact in 0.8..1.25",
        "demographic_parity_ratio >= 0.8",
        "demographic_parity",
    ),
    "opportunity": (
        "equal_opportunity_difference in -0.1..0.1",
        "equal_opportunity_gap <= 0.1",
        "true_positive_rate_parity",
    ),
    "errors": (
        "equalized_odds_difference <= 0.1",
        "equalized_odds_difference <= 0.1",
        "equalized_odds",
    ),
}


def model_text(draft: Draft, location: str, model_name: str) -> str:
    """`location` is the data's path as the model is to give it."""
    name = re.sub(r"\W+", "_", draft.dataset.name).strip("_")
    name = name if name.isidentifier() and name == write_name(name) else "records"
    kind, title = ("experiment", "fairness") if draft.answers.stages else ("audit", "review")
    study = _experiment(draft.answers) if draft.answers.stages else _audit(draft.answers)
    blocks = [
        _comment(f"A first model, to edit. Run it with: fairml run {model_name}"),
        _block(f"dataset {name}", [*_dataset(draft, location)]),
        [""],
        _block(f"{kind} {title} on {name}", [*study, *_small_groups(draft)]),
    ]
    return "\n".join(line for block in blocks for line in block) + "\n"


def _dataset(draft: Draft, location: str) -> Iterator[str]:
    dataset = draft.dataset
    yield f"source {write_text(location)}{_options(dataset.sources[0])}"
    if dataset.columns:
        yield from _clause("columns", [*map(write_name, dataset.columns)])
    if dataset.missing:
        yield from _clause("missing", [*map(write_text, dataset.missing)])
    if dataset.label:
        yield f"label {_outcome(dataset.label)}"
    yield from map(_protected, dataset.protected)
    for reason, names in draft.drops.items():
        yield from _comment(reason)
        yield from _clause("drop", [*map(write_name, names)])
    if draft.answers.stages:
        few = ", ".join(map(write_name, draft.maybe_categorical))
        advice = "Numbers count as amounts. List those that are codes under `categorical`."
        yield from _comment(advice + f" These have few values: {few}." * bool(few))
        yield from _comment("Fit on train, choose on validation, judge on test.")
        yield "split train 60%, validation 20%, test 20% stratified"


def _small_groups(draft: Draft) -> Iterator[str]:
    if small := draft.ignore_below:
        yield from _comment("Smaller groups are shown, but are too uncertain to count in gaps.")
        size = f"{small.share * 100:g}%" if small.share else f"{small.rows} rows"
        yield f"ignore groups below {size}"


def _experiment(answers: Answers) -> Iterator[str]:
    if len(answers.protected) > 1:
        yield from _comment("Mitigations work on one grouping. The others are still measured.")
    yield f"protect {write_name(answers.protected[0].column)}"
    yield from _comment("Each runs unmitigated and with each mitigation. See: fairml list")
    if answers.task == "regression":
        yield from ("regressor LinearRegression", "regressor DecisionTreeRegressor(max_depth = 6)")
    else:
        yield "classifier LogisticRegression(max_iter = 1000)"
        yield "classifier DecisionTreeClassifier(max_depth = 6)"
    if "data" in answers.stages:
        yield "mitigation Reweighing"
    if "training" in answers.stages and answers.task == "binary":
        yield f"mitigation ExponentiatedGradient(constraint = {_GOALS[answers.harm][2]})"
    if "training" in answers.stages and answers.task == "regression":
        yield "mitigation ExponentiatedGradient(constraint = bounded_group_loss)"
    if "decisions" in answers.stages and answers.task == "binary":
        yield "mitigation GroupThresholds"
    if answers.task != "binary" and "decisions" in answers.stages:
        yield from _comment("Thresholds need a favourable value, so decisions stay as they are.")
    if answers.task == "multiclass" and "training" in answers.stages:
        yield from _comment("Constraints in training need a favourable value, so none is tried.")
    if "decisions" not in answers.stages:
        yield "forbid protected at decision"
    yield from _requirement(answers, answers.protected[:1])
    if answers.task == "multiclass":
        yield "select closest accuracy, rms_tpr_gap"
    elif answers.task == "regression" and answers.protected[0].privileged:
        yield "select closest mean_squared_error, mean_prediction_difference"
    elif answers.task == "regression":
        yield from _comment("Name a privileged side, or this choice takes no account of fairness.")
        yield "select min mean_squared_error"


def _audit(answers: Answers) -> Iterator[str]:
    if answers.prediction:
        yield f"prediction {_outcome(answers.prediction)}"
    else:
        yield from _comment("Without a `prediction` clause, the label is what is judged.")
    yield from _requirement(answers, answers.protected)


def _requirement(answers: Answers, judged: Sequence[Protected]) -> Iterator[str]:
    if answers.task != "binary":
        yield from _comment("Add `require METRIC <= BOUND` to set a bar. See: fairml list")
        return
    sided, general, _ = _GOALS[answers.harm]
    yield from _comment(f"The harm: {HARMS[answers.harm]}.")
    yield from _comment("This range is customary. It is no legal or moral standard.")
    yield f"require {sided if all(one.privileged for one in judged) else general}"


def _options(source: Source) -> str:
    given = {field.name: getattr(source, field.name) for field in fields(source)[1:]}
    options = [f"{name} = {_value(value)}" for name, value in given.items() if value is not None]
    return f"({', '.join(options)})" if options else ""


def _outcome(label: Label) -> str:
    if label.favorable:
        return f"{write_name(label.column)} favorable {_test(label.favorable)}"
    word = next(word for word, task in TASKS.items() if task == label.task)
    return f"{write_name(label.column)} {word}"


def _protected(protected: Protected) -> str:
    side = f" privileged {_test(protected.privileged)}" if protected.privileged else ""
    return f"protected {write_name(protected.column)}{side}"


def _test(condition: Condition) -> str:
    if isinstance(condition, OneOf):
        return ", ".join(map(_value, condition.values))
    if isinstance(condition, Between):
        return f"in {condition.low}..{condition.high}"
    return str(condition)


def _value(value: object) -> str:
    return write_text(value).replace("\t", r"\t") if isinstance(value, str) else str(value)


def _comment(text: str) -> list[str]:
    return [f"// {line}" for line in textwrap.wrap(printable(text), _WIDTH - 5)]


def _clause(keyword: str, items: Sequence[str]) -> list[str]:
    lines = [keyword]
    for position, item in enumerate(items, 1):
        piece = f" {item}" + "," * (position < len(items))
        if position > 1 and len(lines[-1] + piece) > _WIDTH - 2:
            lines.append(" ")
        lines[-1] += piece
    return lines


def _block(head: str, lines: Sequence[str]) -> list[str]:
    return [head + " {", *(f"  {line}" for line in lines), "}"]
