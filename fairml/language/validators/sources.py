"""Checks `source` clauses, and how the rows are divided into parts."""

import re
from fractions import Fraction
from math import isfinite

from fairml.errors import FairMLError
from fairml.language import limits
from fairml.language.clause_options import SOURCE_OPTIONS
from fairml.language.dataset_facts import split_parts
from fairml.language.diagnostics import Diagnostics
from fairml.language.expressions import Literal, Name
from fairml.language.model import Dataset, Source, Split
from fairml.language.validators.arguments import check_arguments
from fairml.language.validators.blocks import check_percent, check_whole, repeats
from fairml.language.values import constant
from fairml.language.wording import as_code
from fairml.reading import file_name, is_url


def check_source(source: Source, diagnostics: Diagnostics) -> None:
    check_arguments(source.keyword, source.options, SOURCE_OPTIONS, None, diagnostics)
    for option in source.options:
        value = option.value
        text = value.text if isinstance(value, Name) else getattr(value, "value", None)
        if isinstance(text, str) and (fault := _option_fault(option.name.text.lower(), text)):
            diagnostics.error("unknown-option", value.span, *fault)
    location, span = source.path.text, source.path.span
    if is_url(location):
        try:
            file_name(location)
        except FairMLError as error:
            diagnostics.error(
                "bad-source", span, str(error), "Give the address of the file itself."
            )
        checksummed = any(option.name.text.lower() == "sha256" for option in source.options)
        if location.lower().startswith("http:") and not checksummed:
            message = "Anyone on the way can change a file that comes over plain http."
            diagnostics.error("bad-source", span, message, "Use https, or give its `sha256`.")
    elif re.match(r"\w{2,}://", location) or not location or not location.isprintable():
        message = f"{as_code(location)} is neither a path nor an https address."
        diagnostics.error("bad-source", span, message, "Copy the file here and give its path.")


def _option_fault(name: str, text: str) -> tuple[str, str] | None:
    if name == "separator" and (len(text) != 1 or text in '"\r\n'):
        return "A separator is one character.", 'Write it like ";", or "\\t" for a tab.'
    if name == "sha256" and not re.fullmatch(r"[0-9a-fA-F]{64}", text):
        return "A SHA-256 checksum is 64 hexadecimal digits.", "Copy it from `sha256sum FILE`."
    if name == "encoding":
        try:
            "".encode(text)
        except (LookupError, ValueError):
            return f"There is no encoding {as_code(text)}.", 'Use one such as "utf-8" or "cp1252".'
    return None


def check_split(split: Split, diagnostics: Diagnostics) -> None:
    if split.folds:
        least = 3 if split.with_validation else 2
        check_whole(split.folds, "The number of folds", least, limits.FOLDS, diagnostics)
        if split.order in ("in order", "by"):
            message = "Folds are always shuffled."
            fix = "For a split in time, give percentages, as in `split train 70%, test 30% by day`."
            diagnostics.error("bad-split", split.span, message, fix)
    parts = [part for stage in split.stages for part, _ in stage]
    for part, first in repeats((part.text, part) for part in parts):
        diagnostics.repeated(part.span, first.span, f"The part `{part.text}` is given twice.")
    for stage in split.stages:
        for _, percent in stage:
            check_percent(percent, diagnostics, up_to_all=True)
        _check_sum(stage, stage is split.stages[-1], diagnostics)


def _check_sum(
    stage: tuple[tuple[Name, Literal], ...], is_last: bool, diagnostics: Diagnostics
) -> None:
    if not all(isfinite(constant(percent)) for _, percent in stage):
        return
    total = sum(Fraction(str(percent.percentage)) for _, percent in stage)
    span, (last_part, last) = stage[0][0].span.to(stage[-1][1].span), stage[-1]
    if is_last and total != 100:
        rest = Fraction(str(last.percentage)) + 100 - total
        message = f"The parts add up to {float(total):.10g}%, not 100%."
        fix = f"Give `{last_part.text}` {float(rest):.10g}%." if rest > 0 else "Make them smaller."
        edit = span.text.removesuffix(last.span.text) + f"{float(rest):.10g}%"
        diagnostics.error("bad-split", span, message, fix, edit=edit if rest > 0 else None)
    elif not is_last and total >= 100:
        message = "No rows are left for the parts after `then`."
        diagnostics.error("bad-split", span, message, "Make these parts add up to less than 100%.")


def check_parts(dataset: Dataset, diagnostics: Diagnostics) -> None:
    """Files with `as` make up their parts, and `split` divides the other files."""
    sources, split = dataset.row_sources, dataset.first(Split)
    assigned = [source.part for source in sources if source.part]
    loose = [source for source in sources if not source.part]
    keyed = (((s.span.document.path.parent, s.path.text, _sheet(s)), s.path) for s in sources)
    for path, first in repeats(keyed):
        diagnostics.repeated(path.span, first.span, "This file's rows would be read twice.")
    if assigned and split and not loose:
        message = "Every file has its part, so there is nothing to split."
        fix = "Remove `split`, or remove `as` from the file that it should divide."
        diagnostics.error("bad-split", split.keyword.span, message, fix)
    elif assigned and loose and not split:
        message = "Some files have a part, but this one has none."
        fix = "Add `as train`, or a `split` that divides it among the other parts."
        diagnostics.error("bad-split", loose[0].path.span, message, fix)
    elif split:
        for part in (part for part in assigned if part.text in split_parts(split)):
            message = f"The part `{part.text}` comes both from this file and from `split`."
            see = (split.span, "it is split off here")
            diagnostics.error("bad-split", part.span, message, "Keep one of the two.", see=see)


def _sheet(source: Source) -> str | None:
    sheets = (option for option in source.options if option.name.text.lower() == "sheet")
    return next((option.value.span.text for option in sheets), None)
