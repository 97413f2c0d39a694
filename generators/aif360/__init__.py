"""The AIF360 backend. Only generated code imports `adapters`, and so the library."""

from ..backends import Backend
from ..registration import textx_generator_for

BACKEND = Backend(
    name="aif360",
    title="AIF360",
    package=__name__,
    first_import="from fairml.backends import aif360 as adapters  # First, to quieten AIF360.",
)
textx_generator = textx_generator_for(BACKEND)
