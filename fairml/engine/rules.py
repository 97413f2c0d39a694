"""How the results name and describe a `prediction`."""

from typing import Literal

from fairml.results import Rule, VariantRecord
from fairml.spec import AboveMedian, Bottom, Dataset, Decisions, OneOf, Top
from fairml.spec.conditions import spell_constant
from fairml.spec.study import Study


def prediction_name(study: Study, decisions: Decisions) -> str:
    """Its column, with what tells it from another prediction of the same one."""
    namesakes = [other for other in study.predictions if other.column == decisions.column]
    if len(namesakes) == 1:
        return decisions.column
    among = f" among {decisions.among.text}" if decisions.among else ""
    return f"{decisions.column}({decisions.favorable or ''}{among})"


def describe_rule(
    record: VariantRecord, decisions: Decisions, dataset: Dataset, left_out: int = 0
) -> None:
    """Say how a variant reads its column. `left_out` counts the people outside its `among`."""
    test = decisions.favorable
    named = test.values if isinstance(test, OneOf) and not test.negated else ()
    record["favorable"] = None if test is None else str(test)
    record["rule"] = Rule(
        column=decisions.column,
        kind=_kind(decisions),
        text=record["favorable"],
        values=list(map(spell_constant, named)),
        among=decisions.among.text if decisions.among else None,
        left_out=left_out,
        is_model=any(model.name == decisions.column for model in dataset.models),
    )


def _kind(decisions: Decisions) -> Literal["values", "compare", "median", "top", "bottom", "as_is"]:
    match decisions.favorable:
        case None:
            return "as_is"
        case OneOf():
            return "values"
        case AboveMedian():
            return "median"
        case Bottom():
            return "bottom"
        case Top():
            return "top"
    return "compare"
