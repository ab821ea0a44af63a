"""What a channel is built from, and what it adds to the application."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass

from fastapi import APIRouter

from balie_agent.channels.egress import Egress
from balie_agent.channels.feedback import Feedbacks
from balie_agent.channels.inbox import Inbox
from balie_agent.channels.ingress import Ingress
from balie_agent.channels.ports import Channel, Channels
from balie_agent.config.accounts import Config
from balie_agent.conversations.contacts import Contacts
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.staff.handling import Handling
from balie_kit.database import Database
from balie_kit.work.ports import Chore, Wake


@dataclass(frozen=True)
class Services:
    config: Config
    database: Database
    wake: Wake
    channels: Channels
    inbox: Inbox
    contacts: Contacts
    ingress: Ingress
    egress: Egress
    feedbacks: Feedbacks
    outbox: Outbox
    handoffs: Handoffs
    handling: Handling
    public_url: str | None
    closing: AsyncExitStack  # push what must be closed at shutdown


@dataclass(frozen=True)
class Plug:
    channel: Channel
    routers: Sequence[APIRouter] = ()
    chores: Sequence[Chore] = ()
