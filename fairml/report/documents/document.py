"""What the documents share."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairml.report.blocks import Blank, Headline, Section
from fairml.report.view.study import Study


@dataclass(frozen=True)
class Document:
    title: str
    subject: str
    sections: Sequence[Section]
    headline: Headline | None = None


def supplied(study: Study, key: str) -> str | Blank:
    """What only a person can say: from the `about` clause, or else a marked blank."""
    return study.record["about"].get(key) or Blank(key)
