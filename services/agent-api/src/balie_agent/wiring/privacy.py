"""Exporting and erasing a person, and retention."""

from balie_agent.wiring.core import Core, Part


def build_privacy(core: Core) -> Part:
    return Part()
