"""A guard for the adapters that override or set what a library does not document."""

from fairml.errors import FairMLError


def require_members(owner: object, *names: str) -> None:
    """If the library renamed one of these, ours would go unused and results change silently."""
    if absent := [name for name in names if not hasattr(owner, name)]:
        kind = owner if isinstance(owner, type) else type(owner)
        raise FairMLError(
            f"The installed {kind.__name__} has no `{absent[0]}`, which FairML relies on. "
            "Use a newer FairML, or the other backend."
        )
