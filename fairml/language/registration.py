"""The entry point through which textX finds the language."""

from typing import Any

from textx import language


@language("fairml", "*.fairml")
def fairml_language() -> Any:
    """A language for measuring and reducing bias in machine learning."""
    # textX loads every registered language, so the import waits until this one is used.
    from fairml.language.metamodel import metamodel
    from fairml.language.textx_commands import CheckingMetaModel

    return metamodel(CheckingMetaModel)
