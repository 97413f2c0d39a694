"""How column names and text values are matched and shown."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

from fairml.phrases import first_few

_INVISIBLE = dict.fromkeys(map(ord, "\x00\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_APOSTROPHES = {ord("’"): "'", ord("‘"): "'"}
_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|ssn|no|nr|number|index)\W*$|^id[\W_]|^(column|unnamed:) \d+$)"
    r"|[a-z](Id|ID)$"
)
LONGEST_SHOWN = 60
MOST_LISTED = 30


def tidy(text: str) -> str:
    """Text as it is shown: composed accents, single spaces, none at the ends."""
    if not text.isascii() or "\x00" in text:
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """The form in which two names or values are equal whatever their case, spaces and encoding."""
    text = tidy(text)
    if text.isascii():
        return text.lower()
    lowered = unicodedata.normalize("NFKC", text).casefold()
    return unicodedata.normalize("NFC", lowered).translate(_APOSTROPHES)


def is_pattern(name: str) -> bool:
    return "*" in name


def select(pattern: str, names: Iterable[str]) -> list[str]:
    """The names that equal `pattern`, in which `*` stands for any text."""
    first, *rest = fold(pattern).split("*")
    # Atomic groups keep a pattern with many stars from backtracking.
    middle = "".join(f"(?>.*?{re.escape(piece)})" for piece in rest[:-1])
    last = f".*{re.escape(rest[-1])}" if rest else ""
    wanted = re.compile(re.escape(first) + middle + last)
    return [name for name in names if wanted.fullmatch(fold(name))]


def names_identifier(name: str) -> bool:
    """Whether a column is named the way identifiers are."""
    return bool(_IDENTIFIER.search(name))


def quoted(text: str, marks: str = '""', longest: int = LONGEST_SHOWN) -> str:
    """Text for a message, short and with its control characters made visible."""
    short = text if len(text) <= longest else text[:longest] + "…"
    return marks[0] + "".join(c if c.isprintable() else repr(c)[1:-1] for c in short) + marks[1]


def listed(texts: Iterable[str]) -> str:
    return first_few([quoted(text) for text in texts], MOST_LISTED)


def suggestion(name: str, names: Iterable[str]) -> str:
    """A sentence with the nearest of the columns `names`, or else with all of them."""
    known = {fold(other): other for other in names}
    nearest = difflib.get_close_matches(fold(name), known, n=1)
    if nearest:
        return f"Did you mean {quoted(known[nearest[0]])}?"
    return f"Its columns are {listed(known.values())}."
