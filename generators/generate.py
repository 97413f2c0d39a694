"""Generating a model's files, with the checks that come first."""

import logging
from pathlib import Path

from fairml.errors import FairMLError
from fairml.plan import Plan

from .backends import Backend
from .documents import file_stem, notebook, script
from .program import build_program
from .support import lacking, missing_extras, require_a_mitigation

log = logging.getLogger("textx")


def generate_files(plan: Plan, backend: Backend, folder: Path) -> dict[Path, str]:
    """The script and the notebook, by their paths in `folder`."""
    require_a_study(plan)
    require_a_mitigation([backend], plan)
    for warning in (*unsupported_warnings(plan, backend), *missing_extras(backend, plan)):
        log.warning("warning: %s", warning)
    program = build_program(plan, backend, folder.resolve())
    stem = file_stem(program)
    return {folder / f"{stem}.py": script(program), folder / f"{stem}.ipynb": notebook(program)}


def generate_script(plan: Plan, backend: Backend, folder: Path) -> tuple[Path, str]:
    program = build_program(plan, backend, folder.resolve())
    return folder / f"{file_stem(program)}.py", script(program)


def require_a_study(plan: Plan) -> None:
    if not plan.studies:
        raise FairMLError(
            f"{plan.path} has no experiment and no audit, so there is nothing to run."
        )


def unsupported_warnings(plan: Plan, backend: Backend) -> list[str]:
    return [
        f"{backend.title} lacks {name}, so what uses it is reported as unsupported."
        for name in lacking(backend, plan)
    ]
