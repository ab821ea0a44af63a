"""python -m regression.checkers [FOLDER] [--show]"""

from pathlib import Path
from typing import Annotated

import typer

from balie_kit.logs import configure_logging
from regression.checkers.measuring import check_rows, emergency_rows
from regression.checkers.recordings import AIRLINE, RATED


def main(
    folder: Annotated[Path, typer.Argument()] = Path("../shared/conversations"),
    show: Annotated[bool, typer.Option("--show", help="Print each case that went wrong.")] = False,
) -> None:
    """Measure the answer checks and the always-escalate topics, in both directions."""
    if not all((folder / name).is_dir() for name in (AIRLINE, RATED)):
        raise typer.BadParameter(f"{folder} does not hold {AIRLINE} and {RATED}.")
    configure_logging("error")
    typer.echo("| Measure | Count |\n|---|---|")
    for row in (*check_rows(folder), *emergency_rows()):
        count = sum(each.happened for each in row.outcomes)
        typer.echo(f"| {row.label} | {count} of {len(row.outcomes)} |")
        for outcome in row.outcomes if show else ():
            if outcome.happened == (row.better == "lower"):
                typer.echo(f"    {outcome.detail!r}")


if __name__ == "__main__":
    typer.run(main)
