"""The Chatwoot account in which Balie is an agent bot."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from balie_agent.config.environment import ExpandedTree, HttpAddress
from balie_agent.config.whatsapp import Token
from balie_kit.config_file import Section

Id = Annotated[PositiveInt, ExpandedTree]


class Chatwoot(Section):
    url: HttpAddress
    account_id: Id
    access_token: Token  # the bot's
    secret: Token  # with which Chatwoot signs the bot's events
    team_id: Id | None = None  # gets each handoff
    agent: str | None = None  # default: the account's first
    timeout_seconds: PositiveFloat = 15
    quiet_seconds: float = Field(2, ge=0)
    max_wait_seconds: float = Field(8, ge=0)
    max_attachment_mb: PositiveFloat = 25
