"""The language: a typed model of a .fairml file, and its mistakes as data."""

from fairml.language.checker import Checked, Inputs, ModelError, check_file, check_text
from fairml.language.diagnostics import Diagnostic

__all__ = ["Checked", "Diagnostic", "Inputs", "ModelError", "check_file", "check_text"]
