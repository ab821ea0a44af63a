"""Builds the staff's API and pages."""

from balie_agent.wiring.core import Core, Part


def build_console(core: Core) -> Part:
    return Part()
