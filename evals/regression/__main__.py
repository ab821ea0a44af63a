"""`make eval`: fails if search, the gate, the answers or the agent have become worse."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from balie_agent.settings import Settings
from balie_evals.results.baseline import baseline_json, load_baseline
from balie_evals.results.output import as_html, as_text, save
from balie_kit.errors import BalieError
from balie_kit.logs import configure_logging
from regression import gate
from regression.demo_services import demo_services


def main(
    record: Annotated[bool, typer.Option("--record", help="Make this the baseline.")] = False,
    data: Annotated[Path, typer.Option(help="The public question sets.")] = Path("../shared/data"),
    conversations: Annotated[
        Path | None, typer.Option(help="The conversation sets. Default: beside --data.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="All of the public sets.")] = False,
    baseline: Annotated[Path, typer.Option(show_default=False)] = gate.BASELINE,
    page: Annotated[Path, typer.Option("--report")] = Path(".balie/evals/regression.html"),
) -> None:
    """Start a demo of its own, measure it, and compare with the committed baseline."""
    configure_logging("error")
    settings = Settings()
    stored = load_baseline(baseline) if baseline.exists() or not record else []
    typer.echo("Starting the demo and measuring it.", err=True)
    conversations = conversations or data.parent / "conversations"
    with demo_services(settings) as local:
        report = gate.measure(
            local.rag_url, local.admin_key or "", settings, data, conversations, full=full
        )
    if not record:
        with_model = gate.has_model(settings)
        report.regressions = gate.failures(report.sections, stored, with_model=with_model)
    before = gate.comparable(stored, report.sections)
    save(page, as_html(report, before))
    typer.echo(f"{as_text(report, before)}\n\nReport: {page}")
    if record:
        save(baseline, baseline_json(gate.updated(stored, report)))
        typer.echo(f"Recorded in {baseline}")
    raise typer.Exit(bool(report.failures))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the demo is stopped too
    try:
        typer.run(main)
    except BalieError as error:
        sys.exit(f"balie: {error}")
