"""A progress bar, where there is a notebook or a terminal to draw it on."""

import html
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from fairml.fits.options import Options, Progress


@contextmanager
def showing_progress(options: Options) -> Iterator[Options]:
    """The options with a bar, unless they report progress in a way of their own."""
    bar: AbstractContextManager[Progress] = nullcontext(options.progress)
    if options.progress is Options().progress:
        bar = _in_notebook() if _is_notebook() else _in_terminal() if sys.stderr.isatty() else bar
    with bar as progress:
        yield replace(options, progress=progress)


def running_shell() -> Any:
    """IPython's shell, if this code runs in one."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _is_notebook() -> bool:
    return hasattr(running_shell(), "kernel")


@contextmanager
def _in_notebook() -> Iterator[Progress]:
    """Plain HTML, since a widget would need one more package."""
    from IPython.display import HTML, display

    handle = display(HTML(""), display_id=True)  # type: ignore[no-untyped-call]

    def show(text: str) -> None:
        handle.update(HTML(text))  # type: ignore[no-untyped-call]

    def progress(study: str, done: int, total: int) -> None:
        bar = f'<progress value="{done}" max="{total}"></progress>'
        show(f"Fitting {html.escape(study)} {bar} {done}/{total}")

    try:
        yield progress
    finally:
        show("")


@contextmanager
def _in_terminal() -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console

    label = rich.TextColumn("{task.description}", markup=False)
    columns = (label, rich.BarColumn(), rich.MofNCompleteColumn(), rich.TimeElapsedColumn())
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=None)

        def progress(study: str, done: int, total: int) -> None:
            bar.update(task, description=f"Fitting {study}", completed=done, total=total)

        yield progress
