"""WhatsApp, through Meta's Cloud API."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.ports import Channel, Filled, Handled, Media, Obstacle, Traits, Unusable
from balie_agent.channels.services import Plug, Services
from balie_agent.channels.whatsapp.catalogue import Catalogue
from balie_agent.channels.whatsapp.client import CloudApiClient
from balie_agent.channels.whatsapp.customers import Customers
from balie_agent.channels.whatsapp.envelope import CHANNEL, Person
from balie_agent.channels.whatsapp.everyday import Everyday
from balie_agent.channels.whatsapp.files import FILE_RULES
from balie_agent.channels.whatsapp.formatting import from_markdown
from balie_agent.channels.whatsapp.holds import Holds
from balie_agent.channels.whatsapp.incoming import Incoming, read_item
from balie_agent.channels.whatsapp.lines import Line, Lines
from balie_agent.channels.whatsapp.outcomes import Outcomes
from balie_agent.channels.whatsapp.parts import MOST_ROWS
from balie_agent.channels.whatsapp.ports import CloudApi
from balie_agent.channels.whatsapp.presence import Presence
from balie_agent.channels.whatsapp.routes import template_router, webhook_router
from balie_agent.channels.whatsapp.sending import Courier
from balie_agent.channels.whatsapp.settings import WhatsAppSettings
from balie_agent.channels.whatsapp.shipment import Shipment
from balie_agent.channels.whatsapp.webhook import Webhook
from balie_agent.config.whatsapp import WhatsApp
from balie_agent.conversations.contacts import Chat
from balie_agent.schema.conversations import Conversation, Message
from balie_agent.schema.inbox import InboxItem
from balie_agent.schema.outbox import Delivery
from balie_contracts.templates import MessageTemplate, Template
from balie_kit.errors import NotFound
from balie_kit.work.leases import Lease
from balie_kit.work.ports import Chore
from balie_kit.work.sharing import SharedWrites


def build(services: Services) -> Plug:
    lines, api = WhatsAppSettings.read().lines(services.config), CloudApiClient()
    channel = WhatsAppChannel(services, lines, api)
    services.closing.push_async_callback(api.close)
    services.closing.push_async_callback(channel.presence.close)
    return Plug(
        channel,
        routers=[webhook_router(Webhook(services.inbox, lines)), template_router(channel)],
        chores=[Chore("lift_holds", 600, channel.holds.lift_for_new_tokens)],
    )


class WhatsAppChannel(Channel):
    name = CHANNEL

    def __init__(self, services: Services, lines: Lines, api: CloudApi) -> None:
        database, egress, wake = services.database, services.egress, services.wake
        self._lines = lines
        self._api = api
        self._traits = {name: _traits(settings) for name, settings in lines.settings.items()}
        self.presence = Presence(api)
        self.holds = Holds(database, lines, services.outbox, wake)
        self._catalogue = Catalogue(database, api)
        self._customers = Customers(services.contacts)
        outcomes = Outcomes(lines, egress, self.holds, wake)
        self._incoming = Incoming(
            lines, self._customers, services.ingress, outcomes, services.feedbacks
        )
        self._everyday = Everyday(lines, services.contacts, self._incoming, outcomes)
        self._courier = Courier(
            database,
            SharedWrites(database, Shipment.lock),
            services.config,
            services.channels,
            lines,
            api,
            self._catalogue,
            egress,
            self.holds,
            outcomes,
        )

    def traits(self, account: str) -> Traits:
        return self._traits.get(account) or _traits(WhatsApp())

    async def handle(self, session: AsyncSession, item: InboxItem) -> Handled:
        return await self._incoming.handle(session, item)

    async def handle_together(
        self, session: AsyncSession, items: Sequence[InboxItem]
    ) -> dict[InboxItem, Handled]:
        return await self._everyday.handle(session, items)

    def people_in(self, item: InboxItem) -> set[str]:
        _, person = read_item(item)
        return set(filter(None, (person.user_id, person.phone)))

    async def fetch(self, conversation: Conversation, reference: str) -> Media:
        if (line := self._lines.find(conversation.account, conversation.thread)) is None:
            raise Unusable("The file could not be fetched.")
        return await self._api.download(line, reference)

    def as_typed(self, markdown: str) -> str:
        return from_markdown(markdown)

    def show_typing(self, conversation: Conversation, message: Message) -> None:
        line = self._lines.find(conversation.account, conversation.thread)
        if line and message.external_id:
            self.presence.show_typing(line, message.external_id)

    async def deliver(self, lease: Lease[Delivery]) -> None:
        await self._courier.deliver(lease)

    async def obstacles(self, session: AsyncSession, account: str) -> list[Obstacle]:
        return await self.holds.obstacles(session, account)

    async def templates(self, account: str, thread: str | None) -> list[MessageTemplate]:
        forms = await self._catalogue.forms(self._line(account, thread))
        return [form.describe() for form in forms if not form.obstacle]

    async def fill(self, account: str, thread: str | None, template: Template) -> Filled:
        return await self._catalogue.fill(self._line(account, thread), template)

    def threads_to_start(self, account: str) -> dict[str, str]:
        return {line.number_id: line.agent for line in self._lines if line.account == account}

    def thread_to_start(self, account: str, wanted: str | None) -> str:
        return self._line(account, wanted).number_id

    async def start(self, session: AsyncSession, account: str, thread: str, phone: str) -> Chat:
        line = self._line(account, thread)
        return await self._customers.open_chat(session, line, Person(None, phone))

    def _line(self, account: str, number_id: str | None) -> Line:
        """Without an ID, the account's first."""
        for line in self._lines:
            if line.account == account and number_id in (None, line.number_id):
                return line
        raise NotFound("This account has no such WhatsApp number.")


def _traits(settings: WhatsApp) -> Traits:
    return Traits(
        "WhatsApp",
        quiet_seconds=settings.quiet_seconds,
        max_wait_seconds=settings.max_wait_seconds,
        reply_window=timedelta(hours=24),
        most_choices=MOST_ROWS,
        formatting="light",
        vouches_for_phone=True,
        can_ask_for_contact=True,
        has_templates=True,
        files=FILE_RULES,
    )
