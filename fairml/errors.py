"""The exception for every fault that a user can put right."""


class FairMLError(Exception):
    """A fault in the model, the data or the call. The message names the cause and the place."""

    # Whether the message is already laid out as diagnostics, each with its own "error" heading.
    rendered = False
