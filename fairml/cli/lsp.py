"""`fairml lsp`."""

import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)
def command() -> None:
    """Start the language server for an editor, on standard input and output."""
    # `fairml --help` loads this module too, and pygls takes half a second to import.
    from fairml.lsp.server import server

    server.start_io()
