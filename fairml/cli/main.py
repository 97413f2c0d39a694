"""The `fairml` command. Each subcommand is imported only when it is called."""

import os
from importlib import import_module
from typing import Any

import click

from fairml.cli.faults import reporting_faults
from fairml.process.collector import collect_seldom
from fairml.version import __version__

COMMANDS = ("init", "check", "run", "compare", "predict", "list", "format", "lsp", "cache")


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"fairml.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        with reporting_faults():
            return super().invoke(ctx)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="FairML")
def main() -> None:
    """Measure and reduce bias in machine learning, from a short .fairml model.

    Exit status: 0 when every requirement is met, 1 when one is not, and 2 for a fault in the
    model, the data or the call, or a failed variant.
    """
    # Arrow's own allocator keeps what reading took, where NumPy and the fits cannot use it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    collect_seldom()
