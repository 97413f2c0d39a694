"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from fairml.names import fold

# Folded. These count as missing in number and date columns, and as values in text columns.
MISSING_MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "none"}
    | {"\\n", "?", "."}
)
CURRENCIES = "$€£¥₹"

_SIGN = re.compile(rf"(?<=^[-+(])[{CURRENCIES}] ?|^[{CURRENCIES}] ?| ?[{CURRENCIES}%](?=[-)]?$)")
# No country that puts these signs first writes an amount with a comma and three decimals.
_COMMA_FOR_THOUSANDS = re.compile(r"[$£¥₹][ (-]*\d+,")
_NEGATIVE = re.compile(r"\((?P<bracketed>[\d.,][^()]*)\)|(?P<trailing>[\d.,][^-]*)-")
_GROUPING = re.compile(r"[ ']")


@dataclass(frozen=True)
class Notation:
    """What is known of how one column writes its numbers and dates."""

    decimal: str | None = None
    # Whether a cell such as 1.234 can be taken as a program would write it.
    points_are_decimal: bool = True
    date_order: str | None = None


def _number_form(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{thousands} '])\d{{3}}((?P=mark)\d{{3}})*"
    # India groups by two above the thousands.
    grouped += r"|[1-9]\d?(,\d\d)+,\d{3}" * (thousands == ",")
    digits = rf"({grouped}|\d+)([{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[+-]?({digits})(e[+-]?\d+)?", re.ASCII)


_THOUSANDS = {".": ",", ",": "."}
_FORMS = {decimal: _number_form(decimal, thousands) for decimal, thousands in _THOUSANDS.items()}


def readings(text: str) -> dict[str, float]:
    """The value of `text` under each decimal mark that makes it a number."""
    written = fold(text).replace("−", "-")
    plain, signs = _SIGN.subn("", written, count=1)
    if negative := _NEGATIVE.fullmatch(plain):
        plain = "-" + (negative["bracketed"] or negative["trailing"])
    # An exponent moves the point without the rounding of a division, so 62.7% is 0.627.
    percent = "e-2" if signs and "%" in written else ""
    if percent and "e" in plain:
        return {}
    found = {
        decimal: float(
            _GROUPING.sub("", plain).replace(thousands, "").replace(decimal, ".") + percent
        )
        for decimal, thousands in _THOUSANDS.items()
        if _FORMS[decimal].fullmatch(plain)
    }
    if len(found) > 1 and _COMMA_FOR_THOUSANDS.search(written):
        del found[","]
    return found


def is_number(text: str) -> bool:
    return bool(readings(text))


def is_word(text: str) -> bool:
    """Whether a cell is filled with something other than a number or a missing marker."""
    return fold(text) not in MISSING_MARKERS and not is_number(text)


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some of these numbers can only be read with."""
    return {mark for found in map(readings, texts) if len(found) == 1 for mark in found}
