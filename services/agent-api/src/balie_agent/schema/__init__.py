"""The agent API's tables.

A write that touches a conversation locks its row first (`lock_conversation`), then runs, then
effects. That one order settles every race between customers, workers and staff.
"""

from balie_agent.schema import conversations, effects, outbox, runs, staff, whatsapp
from balie_agent.schema.base import Base
from balie_kit.keys import key_table

__all__ = ["conversations", "effects", "keys", "metadata", "outbox", "runs", "staff", "whatsapp"]

metadata = Base.metadata
keys = key_table("agent_keys", metadata)
