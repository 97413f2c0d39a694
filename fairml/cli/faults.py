"""Faults as messages and exit statuses."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

import click

from fairml.api.faults import describe_os_error
from fairml.errors import FairMLError

MET, NOT_MET, FAULT, INTERRUPTED = 0, 1, 2, 130
# What a shell reports for a program that wrote to a closed pipe.
CLOSED_PIPE = 141


@contextmanager
def reporting_faults() -> Iterator[None]:
    """End with a message and status 2 on a fault. Status 1 only ever means a missed requirement."""
    if threading.current_thread() is threading.main_thread():
        # A polite kill unwinds like Ctrl-C, so that workers and staged files are cleared away.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        _Unbreakable(sys.stdout) as out,
        _Unbreakable(sys.stderr) as err,
        redirect_stdout(out),
        redirect_stderr(err),
        _as_statuses(),
    ):
        yield


class _Unbreakable:
    """A text stream that goes quiet when its reader leaves, so that the run keeps its status."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *error: object) -> None:
        if not self._stream.closed:
            self.flush()

    def write(self, text: str) -> int:
        try:
            return self._stream.write(text)
        except BrokenPipeError:
            self._discard_the_rest()
            return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except BrokenPipeError:
            self._discard_the_rest()

    def _discard_the_rest(self) -> None:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def _as_statuses() -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except BrokenPipeError:
        sys.exit(CLOSED_PIPE)
    except (KeyboardInterrupt, click.Abort) as error:
        _end("Interrupted.", error, INTERRUPTED)
    except FairMLError as error:
        _end(str(error) if error.rendered else f"error: {error}", error, FAULT)
    except OSError as error:
        _end(f"error: {describe_os_error(error)}", error, FAULT)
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
