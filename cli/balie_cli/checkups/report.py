"""Prints a line for each finding, as soon as it is made."""

import typer

from balie_agent.checkups.report import Report
from balie_cli.terminal import printable
from balie_contracts.health import Finding

_LABELS = {"ok": ("ok", "green"), "note": ("note", "yellow"), "fault": ("FAULT", "red")}


class PrintedReport(Report):
    def add(self, finding: Finding) -> None:
        super().add(finding)
        label, colour = _LABELS[finding.level]
        styled = typer.style(f"{label:<5}", fg=colour)
        typer.echo(f"{styled}  {finding.subject}: {printable(finding.text)}")
