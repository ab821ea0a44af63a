"""python -m balie_evals.checkers [FOLDER] [--show]"""

from pathlib import Path
from typing import Annotated

import typer

from balie_evals.checkers.measuring import check_rows, emergency_rows
from balie_evals.checkers.recordings import AIRLINE, RATED
from balie_kit.logs import configure_logging


def main(
    folder: Annotated[Path, typer.Argument()] = Path("../shared/conversations"),
    show: Annotated[
        bool, typer.Option("--show", help="Print what went wrong, except in the held-out cases.")
    ] = False,
) -> None:
    """Measure the answer checks and the always-escalate topics, in both directions."""
    if not all((folder / name).is_dir() for name in (AIRLINE, RATED)):
        raise typer.BadParameter(f"{folder} does not hold {AIRLINE} and {RATED}.")
    configure_logging("error")
    typer.echo("| Measure | All | Held out |\n|---|---|---|")
    for row in (*check_rows(folder), *emergency_rows()):
        parts = (row.outcomes, [each for each in row.outcomes if each.is_held_out])
        counts = (f"{sum(each.happened for each in part)} of {len(part)}" for part in parts)
        typer.echo(f"| {row.label} | {' | '.join(counts)} |")
        for outcome in row.outcomes if show else ():
            if outcome.happened == (row.better == "lower") and not outcome.is_held_out:
                typer.echo(f"    {outcome.detail!r}")


if __name__ == "__main__":
    typer.run(main)
