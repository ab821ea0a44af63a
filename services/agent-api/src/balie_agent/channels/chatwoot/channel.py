"""Chatwoot, in which Balie is an agent bot. It brings a web widget, e-mail and more."""

from collections.abc import Mapping

from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.chatwoot.client import ChatwootClient
from balie_agent.channels.chatwoot.events import CHANNEL, Event
from balie_agent.channels.chatwoot.incoming import Incoming
from balie_agent.channels.chatwoot.routes import webhook_router
from balie_agent.channels.chatwoot.sending import Courier
from balie_agent.channels.chatwoot.webhook import Webhook
from balie_agent.channels.ports import Channel, Handled, Media, Traits, Unusable, any_file
from balie_agent.channels.services import Plug, Services
from balie_agent.config.accounts import Config
from balie_agent.config.chatwoot import Chatwoot
from balie_agent.schema.conversations import Conversation
from balie_agent.schema.inbox import InboxItem
from balie_agent.schema.outbox import Delivery
from balie_kit.errors import Misconfigured
from balie_kit.work.leases import Lease


def build(services: Services) -> Plug:
    settings, client = settings_by_account(services.config), ChatwootClient()
    services.closing.push_async_callback(client.close)
    channel = ChatwootChannel(services, settings, client)
    return Plug(channel, routers=[webhook_router(Webhook(services.inbox, settings))])


def settings_by_account(config: Config) -> dict[str, Chatwoot]:
    found = {}
    for name, account in config.all_accounts().items():
        if settings := account.chatwoot:
            if settings.agent and settings.agent not in account.agents:
                agents = ", ".join(account.agents)
                raise Misconfigured(f"chatwoot.agent: `{settings.agent}` is not one of {agents}.")
            found[name] = settings
    return found


class ChatwootChannel(Channel):
    name = CHANNEL

    def __init__(
        self, services: Services, settings: Mapping[str, Chatwoot], client: ChatwootClient
    ) -> None:
        self._settings = settings
        self._client = client
        self._courier = Courier(services, settings, client)
        self._incoming = Incoming(services, settings, self._courier)

    def traits(self, account: str) -> Traits:
        settings = self._settings.get(account)
        return Traits(
            "Chatwoot",
            quiet_seconds=settings.quiet_seconds if settings else 0,
            max_wait_seconds=settings.max_wait_seconds if settings else 0,
            vouches_for_phone=True,  # only from a WhatsApp inbox does it give one
            has_own_staff=True,
            files=any_file(most_mb=40),  # its default; the inbox behind it may take less
        )

    async def handle(self, session: AsyncSession, item: InboxItem) -> Handled:
        return await self._incoming.handle(session, item)

    def people_in(self, item: InboxItem) -> set[str]:
        return {Event.model_validate_json(item.body or "").address}

    async def fetch(self, conversation: Conversation, reference: str) -> Media:
        if (settings := self._settings.get(conversation.account)) is None:
            raise Unusable("The file could not be fetched.")
        return await self._client.download(settings, reference)

    async def deliver(self, lease: Lease[Delivery]) -> None:
        await self._courier.deliver(lease)
