"""Faults as messages and exit statuses."""

import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import click

from fairml.errors import FairMLError

MET, NOT_MET, FAULT, INTERRUPTED = 0, 1, 2, 130


@contextmanager
def reporting_faults() -> Iterator[None]:
    """End with a message and status 2 on a fault. Status 1 only ever means a missed requirement."""
    if threading.current_thread() is threading.main_thread():
        # A polite kill unwinds like Ctrl-C, so that workers and staged files are cleared away.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
        raise
    except (KeyboardInterrupt, click.Abort) as error:
        _end("Interrupted.", error, INTERRUPTED)
    except FairMLError as error:
        _end(str(error) if error.rendered else f"error: {error}", error, FAULT)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _end(f"error: {place}{error.strerror or error}", error, FAULT)
    except MemoryError as error:
        _end("error: Out of memory. Use fewer features or --jobs, or `sample`.", error, FAULT)
    except Exception:
        traceback.print_exc()
        sys.exit(FAULT)


def harmless(text: str) -> str:
    """Lines that cannot steer a terminal, whatever a file's name or a cell has put in them."""
    from fairml.language.rendering import printable

    return "\n".join(map(printable, text.split("\n")))


def _end(message: str, error: BaseException, status: int) -> None:
    text = "\n".join([message, *getattr(error, "__notes__", ())])
    click.echo(text if getattr(error, "rendered", False) else harmless(text), err=True)
    sys.exit(status)
