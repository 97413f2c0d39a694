"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable

from fairml.names import fold

# Folded. These count as missing in number and date columns, and as values in text columns.
MISSING_MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "none"}
    | {"\\n", "?", "."}
)
CURRENCIES = "$€£¥₹"

_CURRENCY = re.compile(f" ?[{CURRENCIES}] ?")
_NEGATIVE = re.compile(r"\((?P<bracketed>[\d.,][^()]*)\)|(?P<trailing>[\d.,][^-]*)-")
_GROUPING = re.compile(r"[ ']")


def _number_form(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{thousands} '])\d{{3}}((?P=mark)\d{{3}})*"
    digits = rf"({grouped}|\d+)([{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[+-]?({digits})(e[+-]?\d+)?", re.ASCII)


_THOUSANDS = {".": ",", ",": "."}
_FORMS = {decimal: _number_form(decimal, thousands) for decimal, thousands in _THOUSANDS.items()}


def readings(text: str) -> dict[str, float]:
    """The value of `text` under each decimal mark that makes it a number."""
    plain = _CURRENCY.sub("", fold(text).replace("−", "-"), count=1)
    if negative := _NEGATIVE.fullmatch(plain):
        plain = "-" + (negative["bracketed"] or negative["trailing"])
    return {
        decimal: float(_GROUPING.sub("", plain).replace(thousands, "").replace(decimal, "."))
        for decimal, thousands in _THOUSANDS.items()
        if _FORMS[decimal].fullmatch(plain)
    }


def is_number(text: str) -> bool:
    return bool(readings(text))


def is_word(text: str) -> bool:
    """Whether a cell is filled with something other than a number or a missing marker."""
    return fold(text) not in MISSING_MARKERS and not is_number(text)


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some of these numbers can only be read with."""
    return {mark for found in map(readings, texts) if len(found) == 1 for mark in found}
