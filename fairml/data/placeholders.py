"""Words that say that a value is not known."""

import re
from collections.abc import Collection

import pandas as pd

from fairml.data.values import is_text, key_of
from fairml.names import fold

_TOLD = "say|state|answer|respond|disclose|specify|report|share|identify|self identify|provide"
_GIVEN = (
    "known|available|applicable|provided|disclosed|specified|stated|reported|recorded|given|"
    "answered|collected|declared|asked|ascertained|determined|entered|indicated|set|sure"
)
_NOT_KNOWN = re.compile(
    rf"\bunknown\b|\bnot ({_GIVEN})\b|\b(not|declined?|declines|refused?|wish|want) to ({_TOLD})\b"
    r"|\brather not\b|\b(do ?n[o']?t|does ?n[o']?t) know\b"
    r"|^(un(specified|disclosed|reported|stated|available|recorded|determined|declared|k)"
    r"|missing( data| value)?|no (answer|response|data|information)|n/a|#n/a|null|nan|blank"
    r"|\?+|unbekannt|keine angabe|inconnue?|desconocid[oa])$"
)
# Of a person these say that they did not answer, but of an application they are its outcome.
_NO_ANSWER = re.compile(r"^((patient|client) )?(declined|refused)$|^withheld$")
_NEGATION = re.compile(r"^(not[-_ ]|un)")
_NOT_YET = re.compile(
    r"^(pending\b.*|.*\bpending|awaiting\b.*|tb[acd]|to be (decided|determined|confirmed)|"
    r"undecided|in progress|(in|under) review|not yet\b.*)$"
)


def is_placeholder(text: str, *, outcome: bool = False) -> bool:
    """Whether a value of a protected column, or of an `outcome`, says "not known"."""
    words = " ".join(re.sub(r"[-_()\[\]<>.]", " ", fold(text)).split())
    if not words:
        # A dash stands for nothing, except in a result that is "+" or "-".
        return not outcome
    return bool(_NOT_KNOWN.search(words) or (_NOT_YET if outcome else _NO_ANSWER).match(words))


def placeholders_in(column: pd.Series, named: Collection[str], *, outcome: bool) -> list[str]:
    """Its values that say "not known", other than those whose keys are `named`."""
    texts = column.cat.categories.tolist() if is_text(column) else ()
    found = (text for text in texts if is_placeholder(text, outcome=outcome))
    # Beside a named "reported", "not reported" is the other side.
    return [t for t in found if not {key_of(t), _NEGATION.sub("", key_of(t))} & {*named}]
