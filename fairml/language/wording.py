"""Pieces of the sentences in diagnostics."""

from collections.abc import Iterable
from difflib import get_close_matches

from fairml import phrases
from fairml.names import quoted

LISTED_AT_MOST = 12
LONGEST_QUOTE = 80


def as_code(text: str) -> str:
    """A piece of a model, in backticks."""
    return quoted(text, "``", LONGEST_QUOTE)


def joined(items: Iterable[str], conjunction: str = "and") -> str:
    return phrases.joined(list(items) or ["none"], conjunction, LISTED_AT_MOST)


def listed(names: Iterable[str], conjunction: str = "and") -> str:
    return joined(map(as_code, names), conjunction)


def nearest(word: str, known: Iterable[str], likeness: float = 0.72) -> str | None:
    """The known name that `word` most probably misspells or cuts short."""

    def plain(text: str) -> str:
        return "".join(filter(str.isalnum, text[:LONGEST_QUOTE].casefold())) or text

    wanted, spellings = plain(word), {plain(name): name for name in known}
    found = (
        get_close_matches(wanted, spellings, n=1, cutoff=0.9)
        or [name for name in spellings if len(name) == len(wanted) and _swapped(name, wanted)]
        or sorted((name for name in spellings if wanted[3:] and name.startswith(wanted)), key=len)
        or get_close_matches(wanted, spellings, n=1, cutoff=likeness)
    )
    return spellings[found[0]] if found else None


def _swapped(first: str, second: str) -> bool:
    differing = [pair for pair in zip(first, second, strict=True) if pair[0] != pair[1]]
    return len(differing) == 2 and differing[0] == differing[1][::-1]
