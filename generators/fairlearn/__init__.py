"""The Fairlearn backend. Only generated code imports `adapters`, and so the library."""

from ..backends import Backend
from ..registration import textx_generator_for

BACKEND = Backend(name="fairlearn", title="Fairlearn", package=__name__)
textx_generator = textx_generator_for(BACKEND)
