"""Finds data files and works out their layout from their first rows, without pandas."""

from fairml.names import fold, is_pattern, select
from fairml.reading.files import download_folder, file_name, is_url, locate
from fairml.reading.layout import Layout, inspect
from fairml.spec.source import Source

__all__ = [
    "Layout",
    "Source",
    "download_folder",
    "file_name",
    "fold",
    "inspect",
    "is_pattern",
    "is_url",
    "locate",
    "select",
]
