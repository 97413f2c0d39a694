"""Finds data files and works out their layout from their first rows, without pandas."""

from fairml.sources.files import Source, download_folder, file_name, is_url, locate
from fairml.sources.layout import Layout, inspect
from fairml.sources.names import fold, is_pattern, select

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
