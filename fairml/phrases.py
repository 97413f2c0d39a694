"""Lists, values and advice, worded alike wherever they are shown."""

from collections.abc import Sequence


def joined(items: Sequence[str], conjunction: str = "and", most: int | None = None) -> str:
    """As in "a, b and c", or "a, b and 3 more" past `most` items."""
    if most is not None and len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def first_few(items: Sequence[str], most: int) -> str:
    """As in "a, b, c", or "a, b and 3 more" past `most` items."""
    return joined(items, most=most) if len(items) > most else ", ".join(items)


def spell_value(value: object) -> str:
    """An argument's value in the language's words, with text left unquoted."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spell_value, value))}]"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def how_to_install(extra: str) -> str:
    return f'In a clone of FairML, run: pip install ".[{extra}]"'
