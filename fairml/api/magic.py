"""`%%fairml`, which runs a notebook cell as a model."""

import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from fairml.api.functions import run
from fairml.errors import FairMLError

if TYPE_CHECKING:
    from fairml.api.runs import Run


def load_ipython_extension(shell: Any) -> None:
    """Add `%%fairml` to an IPython shell. Importing FairML in one does this too."""

    def fairml(line: str, cell: str) -> "Run":
        """Run this cell as a model: %%fairml [VARIABLE] [--data NAME=TABLE] [--backend NAME]

        A dataset without a `source`, and a `model` without `from`, take the variable of their
        name. `--data` and `--model` name other variables. The run is shown, and kept in VARIABLE.
        """
        return run_cell(line, cell, shell.user_ns)

    shell.register_magic_function(fairml, "cell")


def run_cell(line: str, cell: str, variables: dict[str, Any]) -> "Run":
    from argparse import ArgumentError, ArgumentParser

    parser = ArgumentParser("%%fairml", add_help=False, exit_on_error=False)
    parser.add_argument("variable", nargs="?")
    parser.add_argument("-b", "--backend")
    parser.add_argument("-j", "--jobs", type=int)
    for option in ("--data", "--model"):
        parser.add_argument(option, action="append", default=[])
    try:
        options, unknown = parser.parse_known_args(shlex.split(line))
    except (ArgumentError, ValueError) as error:
        raise FairMLError(f"%%fairml: {error}") from None
    if unknown:
        raise FairMLError(f"%%fairml does not take {shlex.join(unknown)}. See `%%fairml?`.")
    datasets, models = _left_to_give(cell)
    data = {name: variables[name] for name in datasets if name in variables}
    fitted = {name: variables[name] for name in models if name in variables}
    finished = run(
        f"{cell}\n",
        data=data | _named(options.data, variables, or_file=True),
        models=fitted | _named(options.model, variables, or_file=False),
        backend=options.backend,
        jobs=options.jobs,
    )
    if options.variable:
        variables[options.variable] = finished
    return finished


def _named(pairs: Sequence[str], variables: Mapping[str, Any], or_file: bool) -> dict[str, Any]:
    found = {}
    for pair in pairs:
        name, _, value = pair.partition("=")
        value = value or name
        if value not in variables and (value.isidentifier() or not or_file):
            raise FairMLError(f"%%fairml: there is no variable {value}.")
        found[name] = variables.get(value, value)
    return found


def _left_to_give(cell: str) -> tuple[list[str], list[str]]:
    """The names of the datasets that have no source, and of the models that have no file."""
    from fairml.language import check_text
    from fairml.plan import plan_of

    plan = plan_of(check_text(cell))
    tables = [d.name for d in plan.datasets if all(source.join_on for source in d.sources)]
    return tables, [m.name for dataset in plan.datasets for m in dataset.models if m.path is None]
