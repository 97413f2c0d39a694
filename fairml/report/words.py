"""Numbers, names and ranges as a reader wants to see them."""

import math
import re
from collections.abc import Iterable

from fairml.phrases import joined
from fairml.results.ranges import ROUNDING

Bounds = tuple[float | None, float | None]

# Control characters, the marks that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_ACRONYMS = {"roc": "ROC", "auc": "AUC", "f1": "F1", "r2": "R²", "rms": "RMS", "tpr": "TPR"}
_ACRONYMS |= {"theil": "Theil", "euclidean": "Euclidean", "mahalanobis": "Mahalanobis"}
_ACRONYMS |= {"manhattan": "Manhattan"}
_SMALLEST_P = 0.001
SIGNIFICANCE = 0.05
_LONGEST_NAME = 60


def printable(text: str, keep: str = "") -> str:
    """`text` with each character that could steer a terminal or a page spelled as an escape."""
    return _UNPRINTABLE.sub(
        lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text
    )


def number(
    value: float | None,
    apart_from: Iterable[float | None] = (),
    fine: bool = False,
    decimals: int = 3,
) -> str:
    """It gets more decimals where rounding would put it on one of `apart_from`, or past it.

    A `fine` value is in units of unknown size, and keeps three significant digits however small.
    """
    if value is None:
        return "undefined"
    size = abs(value)
    decimals = min(decimals, 0 if size >= 1000 else 1 if size >= 100 else 2 if size >= 10 else 3)
    if fine and ROUNDING < size < 0.1:
        decimals = 2 - math.floor(math.log10(size))
    for bound in apart_from:
        if bound is not None and abs(value - bound) > ROUNDING:
            while (round(value, decimals) - bound) * (value - bound) <= 0:
                decimals += 1
    return _signed(f"{value:z,.{decimals}f}")


def exact(value: float) -> str:
    return _signed(f"{value:z,.10g}")


def short(value: float) -> str:
    """For an axis, or a bound that was computed."""
    return exact(float(f"{value:.{6 if abs(value) >= 1000 else 4}g}"))


def points(share: float) -> str:
    """The size of a difference between two shares."""
    size = f"{abs(share) * 100:.1f}" if abs(share) >= 0.0005 else "less than 0.1"
    return f"{size} percentage points"


def percent(value: float | None) -> str:
    if value is None:
        return "undefined"
    # "0.0%" would say nobody, and "100.0%" everybody.
    if 0 < value < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


def p_value(value: float | None) -> str:
    if value is None:
        return ""
    return f"<{_SMALLEST_P}" if value < _SMALLEST_P else number(value, [SIGNIFICANCE])


def p_is(value: float) -> str:
    return f"p < {_SMALLEST_P}" if value < _SMALLEST_P else f"p = {p_value(value)}"


def span(bounds: Bounds) -> str:
    low, high = bounds
    if low is not None and high is not None:
        return f"{short(low)} to {short(high)}"
    return f"at least {short(low)}" if low is not None else f"at most {short(high or 0)}"


def spaced(name: str) -> str:
    """`roc_auc` as "ROC AUC"."""
    return " ".join(_ACRONYMS.get(word, word) for word in name.split("_"))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def clipped(name: str) -> str:
    """A name that is short enough for a sentence. Tables have it whole."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def quoted(name: str) -> str:
    return f"“{clipped(name)}”"


def count(amount: int, noun: str) -> str:
    plural = "people" if noun == "person" else f"{noun}s"
    return f"{amount:,} {noun if amount == 1 else plural}"


def listing(items: Iterable[str], limit: int = 6) -> str:
    names = list(dict.fromkeys(items))
    return joined(names, most=limit - 1 if len(names) > limit else None)


def _signed(text: str) -> str:
    return text.replace("-", "−")
