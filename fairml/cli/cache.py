"""`fairml cache`."""

import shutil

import click

from fairml.folders import fits_folder


@click.command("cache")
@click.option("--clear", is_flag=True, help="Delete every cached fit. Downloaded data stays.")
def command(clear: bool) -> None:
    """Show or clear the cache of fits."""
    folder = fits_folder()
    megabytes = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
    if clear and folder.exists():
        shutil.rmtree(folder)
    click.echo(f"{'Cleared' if clear else 'Cached fits take'} {megabytes:,.1f} MB in {folder}")
