"""What several clauses need of a study: validation rows, a classifier, two sides."""

from collections.abc import Sequence

from fairml.catalog import ANALYSES, MITIGATIONS
from fairml.language.constants import write_name
from fairml.language.diagnostics import Diagnostics, Replacement
from fairml.language.facts import Facts, Grouping
from fairml.language.forms import FORMS
from fairml.language.model import Call, Split
from fairml.language.spans import Span
from fairml.language.values import entry_for
from fairml.language.wording import as_code


def require_validation(facts: Facts, span: Span, what: str, diagnostics: Diagnostics) -> None:
    """`what` starts the sentence, as in "`select` chooses"."""
    if not facts.certain or facts.study.kind == "audit" or "validation" in facts.parts:
        return
    split, edit = facts.dataset.first(Split), None
    fix = "Mark a file `as validation`, or take `as train` off a file and add "
    fix += "`split train 75%, validation 25%`."
    if split and split.folds:
        end = split.span.text.lower().rfind("folds") + len("folds")
        edit = f"{split.span.text[:end]} with validation{split.span.text[end:]}"
    elif split and not any(source.part for source in facts.dataset.row_sources):
        shares = split.stages[-1][-1][1].span.end - split.span.start
        edit = FORMS["split"] + split.span.text[shares:]
    diagnostics.error(
        "no-validation",
        span,
        f"{what} on validation rows, and {as_code(facts.dataset.name.text)} has none.",
        f"Write `{edit}`." if edit else fix,
        edit=Replacement(split.span, edit) if split and edit else None,
        see=(split.span, "the rows are split here") if split else None,
    )


def require_classifier(facts: Facts, span: Span, what: str, diagnostics: Diagnostics) -> bool:
    """Whether the experiment has one, or may."""
    if facts.certain and facts.study.kind == "experiment" and not facts.has_predictions:
        keyword = "regressor" if facts.task == "regression" else "classifier"
        message = f"{what} needs a {keyword}, and this experiment measures only the data."
        diagnostics.error("no-classifier", span, message, f"Add one, like `{FORMS[keyword]}`.")
        return False
    return True


def require_sides(
    facts: Facts,
    call: Call,
    groupings: Sequence[Grouping],
    diagnostics: Diagnostics,
    instead: str = "",
) -> None:
    """`instead` names what would work without sides."""
    lacking = [attribute for group in groupings for attribute in group if not attribute.privileged]
    if facts.certain and lacking:
        column = lacking[0].column
        message = f"`{call.name.text}` compares two sides, and {as_code(column.text)} has none."
        fix = (
            f'Name the privileged one, as in `protected {write_name(column.text)} privileged "..."`'
        )
        fix += f", or use `{instead}`." if instead else "."
        diagnostics.error(
            "no-sides", call.name.span, message, fix, see=(column.span, "declared here")
        )


def require_known_groups(facts: Facts, call: Call, diagnostics: Diagnostics) -> None:
    if facts.estimated:
        column = facts.estimated[0].column
        message = (
            f"`{call.name.text}` needs each row's group, and {as_code(column.text)} is estimated."
        )
        fix = "Remove it, or leave that column out of `protect`."
        if entry_for(call, MITIGATIONS):
            fix = "Use `mitigation auto`, which works with probabilities."
        diagnostics.error(
            "conflict", call.name.span, message, fix, see=(column.span, "declared here")
        )


def require_no_text(facts: Facts, call: Call, diagnostics: Diagnostics) -> None:
    for name in facts.text_features[:1]:
        message = f"`{call.name.text}` cannot work on the free text in {as_code(name.text)}."
        fix = "Remove it, or keep the text out of the features."
        if entry_for(call, ANALYSES):
            fix = "Remove it. `fairml predict --reasons 4` explains a decision by its words."
        diagnostics.error("conflict", call.name.span, message, fix, see=(name.span, "the text"))
