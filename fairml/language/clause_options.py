"""The named settings of `source` and `about` clauses."""

from typing import Any

from fairml.catalog import Parameter
from fairml.language.model import Source
from fairml.language.values import parameter_for, value_of

SOURCE_OPTIONS = (
    Parameter("skip", ("int",), "How many lines to pass over at the top.", minimum=0),
    Parameter("separator", ("text",), "The one character between cells."),
    Parameter("decimal", ("option",), "The decimal mark.", options=(".", ",")),
    Parameter("date_order", ("option",), "How to read 01/02/2024.", options=("dmy", "mdy")),
    Parameter("encoding", ("text",), 'The text encoding, such as "cp1250".'),
    Parameter("sheet", ("text", "int"), "A sheet's name, or its position from 1.", minimum=1),
    Parameter("sha256", ("text",), "The checksum that the file must have."),
)

ABOUT = tuple(
    Parameter(name, ("text",), help)
    for name, help in {
        "title": "The report's title.",
        "outcome": 'What the favourable outcome is called, such as "invited to an interview".',
        "tool": "The name of the tool or model.",
        "owner": "The employer or firm that uses it.",
        "auditor": "Who did the audit.",
        "in_use_since": "The date from which the tool was distributed or used.",
        "data": "Where the data comes from, and what it holds.",
        "period": "The dates that the data covers.",
        "use": "What the tool is meant for.",
    }.items()
)


def source_options(source: Source) -> dict[str, Any]:
    """The options of a clause that has no errors."""
    known = ((parameter_for(o.name, SOURCE_OPTIONS), o.value) for o in source.options)
    return {parameter.name: value_of(value, parameter) for parameter, value in known if parameter}
