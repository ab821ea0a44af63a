"""Builds the WhatsApp channel and the outbox's relay."""

from balie_agent.wiring.core import Core, Part


def build_whatsapp(core: Core) -> Part:
    return Part()
