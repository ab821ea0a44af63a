"""The agent API's tables.

A write that touches a conversation locks its row first (`lock_conversation`), then runs, then
effects. That one order settles every race between customers, workers and staff.
"""

from importlib import import_module
from pathlib import Path

from balie_agent.schema import (
    conversations,
    effects,
    gaps,
    inbox,
    outbox,
    outreach,
    reports,
    runs,
    search,
    staff,
    versions,
)
from balie_agent.schema.base import Base
from balie_kit.keys import key_table

__all__ = [
    "conversations",
    "effects",
    "gaps",
    "inbox",
    "keys",
    "metadata",
    "outbox",
    "outreach",
    "reports",
    "runs",
    "search",
    "staff",
    "versions",
]

metadata = Base.metadata
keys = key_table("agent_keys", metadata)

# A channel that needs tables of its own declares them in its folder.
for _file in sorted(Path(__file__).parent.parent.glob("channels/*/tables.py")):
    import_module(f"balie_agent.channels.{_file.parent.name}.tables")
