"""The AIF360 backend. Only generated code imports `adapters`, and so the library."""

from ..backends import Backend
from ..registration import textx_generator_for

BACKEND = Backend(
    name="aif360",
    title="AIF360",
    package=__name__,
    first_import=f"from {__name__} import adapters  # First, to quieten AIF360's imports.",
)
textx_generator = textx_generator_for(BACKEND)
