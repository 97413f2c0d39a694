"""Numbers, names and ranges as a reader wants to see them."""

import math
import re
from collections.abc import Iterable, Sequence

from fairml.phrases import joined
from fairml.results import ROUNDING

Range = tuple[float | None, float | None]

# Control characters, the marks that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_ACRONYMS = {"roc": "ROC", "auc": "AUC", "f1": "F1", "r2": "R²", "rms": "RMS", "tpr": "TPR"}
_ACRONYMS |= {"theil": "Theil", "euclidean": "Euclidean", "mahalanobis": "Mahalanobis"}
_ACRONYMS |= {"manhattan": "Manhattan"}
_SMALLEST_P = 0.001


def printable(text: str, keep: str = "") -> str:
    """`text` with each character that could steer a terminal or a page spelled as an escape."""
    return _UNPRINTABLE.sub(
        lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text
    )


def number(value: float | None, apart_from: Iterable[float | None] = (), fine: bool = False) -> str:
    """Three decimals, or more where rounding would put the value on one of `apart_from`.

    A `fine` value is in units of unknown size, and keeps three significant digits however small.
    """
    if value is None:
        return "undefined"
    size = abs(value)
    decimals = 0 if size >= 1000 else 1 if size >= 100 else 3
    if fine and ROUNDING < size < 0.1:
        decimals = 2 - math.floor(math.log10(size))
    for bound in apart_from:
        while (
            bound is not None and round(value, decimals) == bound and abs(value - bound) > ROUNDING
        ):
            decimals += 1
    return _signed(f"{value:z,.{decimals}f}")


def exact(value: float) -> str:
    return _signed(f"{value:z.10g}")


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
    return f"<{_SMALLEST_P}" if value < _SMALLEST_P else number(value, [0.05])


def span(bounds: Range) -> str:
    low, high = bounds
    if low is not None and high is not None:
        return f"{exact(low)} to {exact(high)}"
    return f"at least {exact(low)}" if low is not None else f"at most {exact(high or 0)}"


def metric(name: str) -> str:
    """`roc_auc` as "ROC AUC". Arguments stay as the model spells them."""
    bare, bracket, arguments = name.partition("(")
    spaced = " ".join(_ACRONYMS.get(word, word) for word in bare.split("_"))
    return f"{spaced} {bracket}{arguments}" if bracket else spaced


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def heading(name: str) -> str:
    return capital(metric(name))


def quoted(name: object) -> str:
    return f"“{name}”"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(items: Sequence[str], limit: int = 6) -> str:
    return joined(items, most=limit - 1 if len(items) > limit else None)


def split(name: str) -> str:
    """The rows that a split stands for."""
    if name.startswith("test on "):
        return f"the dataset {name.removeprefix('test on ')}"
    return {"all": "all rows", "train": "the training rows"}.get(name, f"the {name} rows")


def _signed(text: str) -> str:
    return text.replace("-", "−")
