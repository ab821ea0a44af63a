"""What a business's own Python tools import."""

from balie_agent.conversations.identity import Identity
from balie_agent.effects.ports import Refused
from balie_agent.tools.custom.toolset import Call

__all__ = ["Call", "Identity", "Refused"]
