"""`python -m fairml.example ROWS OUT`"""

from pathlib import Path

import click

from fairml.example.loans import SEED, write


@click.command()
@click.argument("rows", type=click.IntRange(1))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=SEED, show_default=True)
def main(rows: int, out: Path, seed: int) -> None:
    """Write ROWS synthetic loan applications to OUT, a .csv or .parquet file."""
    if out.suffix.lower() not in (".csv", ".parquet"):
        raise click.BadParameter("its name must end in .csv or .parquet", param_hint="OUT")
    partial = out.with_name(f".{out.name}.part")
    try:
        with partial.open("wb") as file:
            write(file, rows, as_parquet=out.suffix.lower() == ".parquet", seed=seed)
        partial.replace(out)
    except OSError as error:
        raise click.FileError(str(out), error.strerror) from error
    finally:
        partial.unlink(missing_ok=True)


if __name__ == "__main__":
    main(prog_name="python -m fairml.example")
