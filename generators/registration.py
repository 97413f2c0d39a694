"""A backend as a target of `textx generate`."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

from textx import GeneratorDesc, TextXError

from fairml.errors import FairMLError
from fairml.files import write_all

from .backends import Backend

log = logging.getLogger("textx")


def textx_generator_for(backend: Backend) -> GeneratorDesc:
    description = f"A script and a notebook that run the model on {backend.title}"
    return GeneratorDesc("fairml", backend.name, description, partial(_generate, backend))


def _generate(
    backend: Backend,
    metamodel: Any,
    model: Any,
    output_path: str | None,
    overwrite: bool,
    debug: bool,
    **unknown: str,
) -> None:
    # textX loads every generator for every command, so the rest is imported only on use.
    from fairml.plan import plan_of

    from .generate import generate_files

    try:
        if unknown:
            raise FairMLError(f"The generator has no option --{next(iter(unknown))}.")
        plan = plan_of(model.checked)
        folder = Path(output_path) if output_path else plan.path.parent
        files = generate_files(plan, backend, folder)
        edited = [path for path, text in files.items() if _differs(path, text)]
        if edited and not overwrite:
            raise FairMLError(
                f"{edited[0]} exists and differs from what would be generated, so nothing was "
                "written. Pass --overwrite to replace it."
            )
        write_all(files)
    except (FairMLError, OSError) as error:
        raise TextXError(str(error)) from error
    for path in files:
        log.info("-> %s", path)


def _differs(path: Path, text: str) -> bool:
    return path.exists() and path.read_text(encoding="utf-8", errors="replace") != text
