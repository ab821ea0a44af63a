"""Exporting and erasing a person, and retention."""

from balie_agent.privacy.deletions import finish_deletions
from balie_agent.privacy.fragments import Fragments
from balie_agent.privacy.retention import Retention
from balie_agent.privacy.routes import privacy_router
from balie_agent.privacy.service import Privacy
from balie_agent.privacy.traces import sweep_traces
from balie_agent.wiring.core import Core, Part
from balie_agent.wiring.gaps import build_wordings
from balie_kit.work.ports import Chore


def build_privacy(core: Core) -> Part:
    forget_wordings = build_wordings(core).forget_orphans
    privacy = Privacy(core.database, core.config, core.channels, forget_wordings)
    return Part(
        routers=[privacy_router(privacy)],
        chores=[
            Chore("retention", 3600, Retention(core.database, core.config).enforce),
            Chore("finish_deletions", 2, lambda: finish_deletions(core.database)),
            Chore("purge_search_index", 5, Fragments(core.database).purge),
            Chore("sweep_traces", 3600, lambda: sweep_traces(core.database)),
        ],
    )
