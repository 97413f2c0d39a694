"""Turns files and tables in memory into a header and Arrow batches.

The names here find a file and read its head, which for text takes no array library. Rows come from
`fairml.reading.sources` and `fairml.reading.memory`, as a `fairml.reading.table.Table`.
"""

from fairml.reading.files import file_name, is_url, locate
from fairml.reading.layout import Layout, inspect
from fairml.spec.source import Source

__all__ = ["Layout", "Source", "file_name", "inspect", "is_url", "locate"]
