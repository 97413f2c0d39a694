"""`fairml predict`."""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fairml
from fairml.cli.faults import harmless
from fairml.cli.layout import advising_options, layout_options
from fairml.cli.options import default_output
from fairml.errors import FairMLError
from fairml.files import write_all

if TYPE_CHECKING:
    import pandas as pd

OTHER_FORMATS = (".xlsx", ".xls", ".parquet", ".json", ".tsv", ".gz", ".zip")


@click.command("predict")
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The CSV file to write.  [default: standard output]",
)
@click.option("--study", metavar="NAME", help="Which study's variant, where several are saved.")
@click.option(
    "--reasons",
    type=click.IntRange(1),
    metavar="N",
    help="Add the N main causes of each decision, with their values and contributions.",
)
@click.option(
    "--allow-failed", is_flag=True, help="Decide although the study missed its requirements."
)
@layout_options
@click.option("--overwrite", is_flag=True, help="Replace the output file if it exists.")
def command(
    folder: Path,
    data: Path,
    output: Path | None,
    study: str | None,
    reasons: int | None,
    allow_failed: bool,
    overwrite: bool,
    **layout: Any,
) -> None:
    """Decide on new rows with the variant that a run selected.

    FOLDER is the run's output folder. Loading it runs the code that it holds, so use only
    folders that you trust.

    The column `prediction` holds your own label values. Any `score` is the probability of the
    favourable label, also where that is 0, or else the points of the study's `prediction`.
    """
    from fairml.cli.terminal import warn
    from fairml.engine.spreadsheets import csv_bytes

    _check_call(folder, data, output)
    if output and output.exists() and (not overwrite or output.samefile(data)):
        advice = "Choose another name" + ("." if overwrite else ", or pass --overwrite.")
        raise FairMLError(f"{output} exists already. {advice}")
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        model = fairml.load(folder, study)
        model.check_passed(allow_failed, "--allow-failed")
        with advising_options():
            table = model.predict(data, allow_failed=True, **layout)
            if reasons:
                found = model.reasons(data, reasons, allow_failed=True, **layout)
                table = table.join(_side_by_side(found), lsuffix="_")
    warn(dict.fromkeys(str(warning.message) for warning in caught))
    content = csv_bytes(table)
    if output:
        variant = model.manifest["variant"]
        write_all({output: content})
        click.echo(f"Wrote {len(table):,} predictions of {variant} to {output}", err=True)
    else:
        text = content.decode("utf-8-sig")
        click.echo(harmless(text) if sys.stdout.isatty() else text, nl=False, color=True)


def _side_by_side(reasons: "pd.DataFrame") -> "pd.DataFrame":
    """A row for each decision, with reason_1, value_1, contribution_1 and so on."""
    wide = reasons.rename(columns={"feature": "reason"}).pivot(index="row", columns="rank")
    wide = wide.sort_index(axis=1, level="rank", sort_remaining=False)
    return wide.set_axis([f"{field}_{rank}" for field, rank in wide.columns], axis=1)


def _check_call(folder: Path, data: Path, output: Path | None) -> None:
    if not folder.is_dir():
        example = default_output(folder) if folder.suffix == ".fairml" else "NAME_results"
        raise FairMLError(
            f"{folder} is a file. First comes the folder that `fairml run` wrote, and then the "
            f"new rows, as in: fairml predict {example} new.csv"
        )
    if data.is_dir():
        raise FairMLError(f"{data} is a folder. Name the file that holds the new rows.")
    if output and output.suffix.lower() in OTHER_FORMATS:
        raise FairMLError(f"The decisions are written as CSV, so name a .csv file, not {output}.")
