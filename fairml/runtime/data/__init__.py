"""From files to encoded rows."""

from fairml.runtime.data.conditions import Between, Compare, Condition, OneOf
from fairml.runtime.data.dataset import Dataset, Folds, Label, Protected, Sample, Split
from fairml.runtime.data.encoder import Encoder
from fairml.runtime.data.expressions import (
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
from fairml.runtime.data.groups import Grouping
from fairml.runtime.data.ledger import Ledger
from fairml.runtime.data.loading import FileTask, file_tasks, load
from fairml.runtime.data.proxies import proxies
from fairml.runtime.data.splitting import split
from fairml.runtime.data.table import Data
from fairml.sources import Source

__all__ = [
    "Between",
    "Compare",
    "Condition",
    "Data",
    "Dataset",
    "Encoder",
    "FileTask",
    "Folds",
    "Grouping",
    "Label",
    "Ledger",
    "OneOf",
    "Protected",
    "Sample",
    "Source",
    "Split",
    "bins",
    "choose",
    "date",
    "divide",
    "equal",
    "file_tasks",
    "floor",
    "greatest",
    "least",
    "load",
    "log",
    "matches",
    "proxies",
    "split",
    "truth",
]
