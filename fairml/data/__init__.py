"""From typed tables to checked rows, groups, parts and features."""

from fairml.data.census import Census
from fairml.data.encoder import Encoder
from fairml.data.expressions import (
    bins,
    choose,
    date,
    divide,
    equal,
    floor,
    greatest,
    least,
    log,
    matches,
    truth,
)
from fairml.data.features import is_categorical
from fairml.data.groups import Grouping, grouping_of
from fairml.data.leaks import label_leaks
from fairml.data.loading import load, load_for, stream
from fairml.data.proxies import audit_proxies, proxies
from fairml.data.splitting import split
from fairml.data.table import Data

__all__ = [
    "Census",
    "Data",
    "Encoder",
    "Grouping",
    "audit_proxies",
    "bins",
    "choose",
    "date",
    "divide",
    "equal",
    "floor",
    "greatest",
    "grouping_of",
    "is_categorical",
    "label_leaks",
    "least",
    "load",
    "load_for",
    "log",
    "matches",
    "proxies",
    "split",
    "stream",
    "truth",
]
