"""What the tokens for words, numbers and text stand for, and how to write them."""

import re
from fractions import Fraction
from math import isfinite

_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'"}
# Python's case-blind matching takes Turkish İ and ı for i, and `casefold` does not.
_TURKISH_I = str.maketrans("İı", "ii")
_NEEDS_BACKTICKS = {"if", "not", "true", "false", "none"}


def read_keyword(token: str) -> str:
    return token.translate(_TURKISH_I).casefold()


def read_number(token: str) -> int | float:
    """A whole number stays whole. One beyond a float's range is infinite."""
    token = token.replace("−", "-")
    is_whole = re.fullmatch(r"[-+]?\d{1,30}", token)
    return int(token) if is_whole else float(token)


def as_share(percentage: float) -> float:
    """62.7 gives exactly the number that is written 0.627."""
    return float(Fraction(str(percentage)) / 100) if isfinite(percentage) else percentage


def read_text(token: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), token[1:-1])


def read_path(token: str) -> str:
    """A backslash in a path parts folders, as on Windows, and never starts an escape."""
    path = token[1:-1].strip()
    return path[:1].replace("\\", "/") + re.sub(r"\\{1,2}", "/", path[1:])


def read_name(token: str) -> str:
    if token[0] == "`":
        return token[1:-1].strip()
    return read_text(token).strip() if token[0] in "\"'“„‘" else token


def write_name(name: str) -> str:
    if re.fullmatch(r"[^\W\d]\w*", name) and read_keyword(name) not in _NEEDS_BACKTICKS:
        return name
    return f"`{name}`" if name and not {"`", "\n"} & set(name) else write_text(name)


def write_text(text: str) -> str:
    return '"' + re.sub(r'([\\"])', r"\\\1", text).replace("\n", r"\n") + '"'
