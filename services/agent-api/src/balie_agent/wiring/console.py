"""Builds the staff's API and pages."""

from balie_agent.console.knowledge import Knowledge
from balie_agent.console.knowledge_routes import knowledge_router
from balie_agent.console.routes import console_router
from balie_agent.conversations.indexing import index_marked
from balie_agent.reports.golden import GoldenSet
from balie_agent.reports.overview import Overviews
from balie_agent.reports.routes import reports_router
from balie_agent.reports.tally import Tally
from balie_agent.staff.conversation_routes import conversations_router
from balie_agent.staff.file_routes import files_router
from balie_agent.staff.reading import ConversationReader
from balie_agent.staff.replies import Replies
from balie_agent.staff.saved_replies import SavedReplies
from balie_agent.staff.saved_reply_routes import saved_replies_router
from balie_agent.staff.sessions import Sessions
from balie_agent.staff.team import Team
from balie_agent.staff.team_routes import CookieSessions, session_router, team_router
from balie_agent.staff.timers import HandoffTimers
from balie_agent.wiring.core import Core, Part
from balie_kit.work.ports import Chore


def build_console(core: Core) -> Part:
    database, config = core.database, core.config
    handling, reader = core.handling, ConversationReader(database, core.channels)
    replies = Replies(database, config, core.channels, core.outbox, core.queues, handling)
    timers = HandoffTimers(database, config, core.channels, core.outbox, core.queues, handling)
    sessions = Sessions(database)
    cookies = CookieSessions(sessions)
    knowledge = Knowledge(config, core.rag.send)
    golden, tally = GoldenSet(database, config), Tally(database, config)
    return Part(
        routers=[
            conversations_router(reader, handling, replies),
            files_router(reader, replies),
            saved_replies_router(SavedReplies(database)),
            session_router(config, sessions, cookies),
            team_router(config, Team(database, core.settings.public_url, timers.release_revoked)),
            reports_router(database, Overviews(database, config, tally), golden),
            knowledge_router(knowledge, golden),
            console_router(),
        ],
        chores=[
            Chore("alert_unattended", timers.seconds, timers.alert_unattended),
            Chore("release_idle", timers.seconds, timers.release_idle),
            Chore("index_conversations", 3, lambda: index_marked(database)),
            Chore("release_revoked", timers.seconds, timers.release_revoked),
            Chore("answer_after_pause", 1, timers.answer_after_pause),
            Chore("forget_sessions", 3600, sessions.forget_expired),
            Chore("tally_conversations", 600, tally.keep_up),
        ],
        sessions=cookies.caller,
    )
