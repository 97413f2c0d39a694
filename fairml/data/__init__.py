"""From files to encoded rows."""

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
from fairml.data.groups import Grouping
from fairml.data.ledger import Ledger
from fairml.data.loading import FileTask, file_tasks, load
from fairml.data.proxies import proxies
from fairml.data.splitting import split
from fairml.data.table import Data
from fairml.reading import Source
from fairml.spec.conditions import Between, Compare, Condition, OneOf
from fairml.spec.dataset import Dataset, Folds, Label, Protected, Sample, Split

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
