"""A draft as the text of a commented model."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import fields

import numpy as np

from fairml.language.constants import write_name, write_text
from fairml.language.rendering import printable
from fairml.spec import Between, Decisions, Label, OneOf, Over, Protected, Source
from fairml.starter.answers import HARMS, TASKS, Answers, Harm
from fairml.starter.draft import Draft

_WIDTH = 100
# For each harm: the requirement with a privileged side, and the one without.
_GOALS: dict[Harm, tuple[str, str]] = {
    "selection": ("disparate_impact in 0.8..1.25", "demographic_parity_ratio >= 0.8"),
    "opportunity": ("equal_opportunity_difference in -0.1..0.1", "equal_opportunity_gap <= 0.1"),
    "errors": ("equalized_odds_difference <= 0.1", "equalized_odds_difference <= 0.1"),
}
# Under this share of the labels, the most accurate rule hardly ever predicts a class.
_RARE = 0.15


def model_text(draft: Draft, location: str, model_name: str) -> str:
    """`location` is the data's path as the model is to give it."""
    name = re.sub(r"\W+", "_", draft.dataset.name).strip("_")
    name = name if name.isidentifier() and name == write_name(name) else "records"
    kind, title = ("experiment", "fairness") if draft.answers.stages else ("audit", "review")
    study = _experiment(draft) if draft.answers.stages else _audit(draft)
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
    for column, markers in dataset.missing_in.items():
        yield from _comment("These say that there is no outcome yet, so they count as none.")
        yield f"missing {', '.join(map(write_text, markers))} in {write_name(column)}"
    for column in dataset.filtered_on:
        clause = f"where {write_name(column)} is not missing"
        if draft.uneven_decisions:
            yield from _comment(
                f"{draft.uneven_decisions} The run stops until you `derive` what these rows "
                f"count as, or leave them out all the same: {clause}"
            )
        else:
            yield from _comment("Rows without a decision cannot be judged. The report counts them.")
            yield clause
    for column, parts in dataset.derived.items():
        yield f"derive {write_name(column)} = {' + '.join(map(write_name, parts))}"
    if dataset.frequency:
        yield from _comment("Each line stands for this many people.")
        yield f"frequency {write_name(dataset.frequency)}"
    if dataset.label:
        yield f"label {_label(dataset.label)}"
    if any(one.probabilities for one in dataset.protected):
        yield from _comment(
            "Groups are estimated from probabilities, so the gaps are less certain."
        )
    yield from map(_protected, dataset.protected)
    if dataset.unit:
        yield from _comment("Rows with the same value here are one person's, and stay together.")
        yield f"unit {write_name(dataset.unit)}"
    if dataset.texts:
        yield from _comment("Free text. What is written after the outcome belongs under `drop`.")
        yield from _clause("text", [write_name(text.column) for text in dataset.texts])
    if dataset.reveal:
        yield from _comment("These nearly give the label, but are known when the decision is made.")
        yield from _clause("reveal", [*map(write_name, dataset.reveal)])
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


def _experiment(draft: Draft) -> Iterator[str]:
    answers = draft.answers
    yield "protect " + ", ".join(write_name(one.column) for one in answers.protected)
    yield from _controls(answers)
    yield from _comment("Each runs unmitigated and with each mitigation. See: fairml list")
    if answers.task == "regression":
        yield "regressor Ridge" if answers.texts else "regressor LinearRegression"
    else:
        yield "classifier LogisticRegression(max_iter = 1000)"
    if not answers.texts:
        kind = "regressor" if answers.task == "regression" else "classifier"
        yield f"{kind} DecisionTree{kind.title()}(max_depth = 6)"
    requirement = _requirement(draft)
    if "data" in answers.stages and not any(_estimated(answers)):
        yield "mitigation Reweighing"
    if "training" in answers.stages and requirement:
        yield from _comment("It searches for the best variant that meets the requirement.")
        yield "mitigation auto"
    elif "decisions" in answers.stages and requirement:
        yield "mitigation GroupShifts"
    if "decisions" not in answers.stages or any(_estimated(answers)):
        yield "forbid protected at decision"
    is_rare = draft.rarest_share < _RARE
    if is_rare and answers.task == "binary":
        yield from _comment(
            f"Only {draft.rarest_share:.1%} have the rarer outcome, so the most accurate rule "
            "would treat nearly everyone alike. This threshold gives both outcomes the same "
            "weight. If you know what share you can accept, write that: `threshold rate 90%`."
        )
        yield "threshold max balanced_accuracy"
    yield from requirement
    if answers.task == "regression":
        if not requirement:
            yield from _comment("Name a privileged side, or this choice takes no account of gaps.")
        yield "select max r2"
    elif is_rare or answers.task == "multiclass":
        yield f"select max {'balanced_accuracy' if is_rare else 'accuracy'}"


def _audit(draft: Draft) -> Iterator[str]:
    answers = draft.answers
    if answers.prediction:
        yield f"prediction {_decisions(answers.prediction)}"
    else:
        yield from _comment("Without a `prediction` clause, the label is what is judged.")
    yield from _controls(answers)
    if not answers.controls and answers.task != "multiclass" and not any(_estimated(answers)):
        yield from _comment("To see what gap is left after legitimate reasons, add `controls`.")
    if answers.over:
        yield from _comment("A requirement must hold for the whole and for the latest period.")
        yield _over(answers.over)
    elif draft.periods:
        yield from _comment(f"To follow the gap over time, add: {_over(draft.periods)}")
    yield from _requirement(draft) or _comment(
        "Add `require METRIC <= BOUND` to set a bar. See: fairml list"
    )


def _estimated(answers: Answers) -> Iterator[bool]:
    return (bool(one.probabilities) for one in answers.protected)


def _controls(answers: Answers) -> Iterator[str]:
    if answers.controls:
        yield from _comment("The adjusted gap compares people who are alike in these.")
        yield from _clause("controls", [*map(write_name, answers.controls)])


def _over(over: Over) -> str:
    column = write_name(over.column)
    return f"over {over.period}({column})" if over.period else f"over {column}"


def _requirement(draft: Draft) -> list[str]:
    answers = draft.answers
    sided = all(one.privileged for one in answers.protected)
    if answers.task == "binary":
        return [
            *_comment(f"The harm: {HARMS[answers.harm]}."),
            *_comment("This range is customary. It is no legal or moral standard."),
            f"require {_GOALS[answers.harm][not sided]}",
        ]
    caveat = "It is a place to start, and no legal or moral standard."
    if answers.stages and answers.task == "multiclass":
        bound = f"No class's share may differ between groups by over 10 points. {caveat}"
        return [*_comment(bound), "require class_share_gap <= 0.1"]
    if answers.stages and sided:
        most = np.format_float_positional(draft.spread / 10, 2, fractional=False, trim="-")
        bound = f"A tenth of the label's standard deviation. {caveat}"
        return [*_comment(bound), f"require mean_prediction_difference in -{most}..{most}"]
    return []


def _options(source: Source) -> str:
    given = {field.name: getattr(source, field.name) for field in fields(source)[1:]}
    options = [f"{name} = {_value(value)}" for name, value in given.items() if value is not None]
    return f"({', '.join(options)})" if options else ""


def _decisions(decisions: Decisions) -> str:
    test = f" favorable {_test(decisions.favorable)}" if decisions.favorable else ""
    return write_name(decisions.column) + test


def _label(label: Label) -> str:
    if label.out_of:
        return f"{write_name(label.column)} out of {write_name(label.out_of)}"
    if label.favorable:
        return f"{write_name(label.column)} favorable {_test(label.favorable)}"
    word = next(word for word, task in TASKS.items() if task == label.task)
    return f"{write_name(label.column)} {word}"


def _protected(protected: Protected) -> str:
    side = f" privileged {_test(protected.privileged)}" if protected.privileged else ""
    pairs = (" = ".join(map(write_name, pair)) for pair in protected.probabilities.items())
    estimate = f" probabilities({', '.join(pairs)})" if protected.probabilities else ""
    return f"protected {write_name(protected.column)}{estimate}{side}"


def _test(condition: object) -> str:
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
