"""`fairml.run`, `check`, `compare` and `load`. Each imports what it needs when it is called."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from fairml.api.faults import FairMLWarning, describe_os_error
from fairml.errors import FairMLError

if TYPE_CHECKING:
    from fairml.api.comparing import ComparedRuns
    from fairml.api.planning import Given
    from fairml.api.runs import Run
    from fairml.fits.options import Options
    from fairml.language import Diagnostic
    from fairml.saving.saved import SavedModel


def run(
    model: str | os.PathLike[str],
    *,
    data: Mapping[str, Any] | None = None,
    models: Mapping[str, Any] | None = None,
    backend: str | None = None,
    jobs: int | None = None,
    cache: bool = False,
    scheduler: str | None = None,
) -> "Run":
    """Run a model as `fairml run` does, and write nothing.

    Args:
        model: The path of a `.fairml` file, or its text.
        data: By dataset, what stands in for its sources: a pandas, Polars or Arrow table, which
            is never changed, or a file's path.
        models: By the name of a `model` clause, a fitted estimator or a function of a table.
        backend: "aif360" or "fairlearn". The default is the first that has every method.
        jobs: How many processes fit at once. The default is one for each core.
        cache: Whether to use and keep cached fits, as the command does.
        scheduler: The address of a Dask scheduler to send the work to.

    Raises:
        FairMLError: For a mistake in the model, the data or the call.

    Example:
        >>> run = fairml.run("loans.fairml", data={"loans": table}, models={"prod": pipeline})
        >>> run.passed
        True
        >>> run.selected.predict(applicants)
    """
    from fairml.api.scripts import script_for

    options = _options(jobs, cache, scheduler)
    with _as_the_command() as cautions:
        script = script_for(model, backend, None, _given(data, models), cautions.append)
        finished = script.run(options)
        cautions += finished.failures
    return finished


def compare(
    model: str | os.PathLike[str],
    *,
    data: Mapping[str, Any] | None = None,
    models: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cache: bool = False,
    scheduler: str | None = None,
) -> "ComparedRuns":
    """Run a model on every backend and select across them. The arguments are those of `run`.

    Example:
        >>> both = fairml.compare("loans.fairml", data={"loans": table})
        >>> both.tables["choices"]
        >>> both.save("out")
    """
    from fairml.api.comparing import compare_scripts
    from fairml.api.scripts import scripts_for_all

    options = _options(jobs, cache, scheduler)
    with _as_the_command() as cautions:
        scripts = scripts_for_all(model, None, _given(data, models), cautions.append)
        finished = compare_scripts(scripts, options)
        cautions += finished.failures
    return finished


def check(
    model: str | os.PathLike[str],
    *,
    data: Mapping[str, Any] | None = None,
    models: Mapping[str, Any] | None = None,
) -> list["Diagnostic"]:
    """Check a model as `fairml check` does, and return its warnings. It runs and loads nothing.

    Raises:
        FairMLError: If the model has an error. Its text shows every mistake, and its
            `diagnostics` holds them as data.

    Example:
        >>> fairml.check("loans.fairml", data={"loans": table})
        []
    """
    from fairml.api.planning import checked
    from fairml.generators.support import diagnostics_of
    from fairml.language import ModelError

    with _as_the_command():
        found = checked(model, _given(data, models), complete=False)
    if found.errors:
        raise ModelError(found)
    return diagnostics_of(found)


def load(folder: str | os.PathLike[str], study: str | None = None) -> "SavedModel":
    """Open the variant that a run saved in `folder`. This runs code: trust the folder first.

    Example:
        >>> model = fairml.load("loans_results")
        >>> model.predict({"income": 48_000, "debt": 9_000})
    """
    from fairml.saving import saved

    with _as_the_command():
        return saved.load(folder, study)


@contextmanager
def _as_the_command() -> Iterator[list[str]]:
    """Raise what the command reports as an error, and warn of each text added to the list."""
    cautions: list[str] = []
    try:
        yield cautions
    except OSError as error:
        raise FairMLError(describe_os_error(error)) from error
    for text in cautions:
        # Past this function, contextlib and the function that the user called.
        warnings.warn(text.removeprefix("warning: "), FairMLWarning, stacklevel=4)


def _given(data: Mapping[str, Any] | None, models: Mapping[str, Any] | None) -> "Given":
    from fairml.api.planning import Given

    return Given({} if data is None else data, {} if models is None else models)


def _options(jobs: int | None, cache: bool, scheduler: str | None) -> "Options":
    from fairml.fits.options import Options

    if jobs is not None and not (isinstance(jobs, int) and jobs >= 1):
        raise FairMLError(f"jobs must be 1 or more, or None for every core. It is {jobs!r}.")
    return Options(jobs, cache, scheduler)
