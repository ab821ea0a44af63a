"""Builds the WhatsApp channel and the outbox's relay."""

from balie_agent.adapters.cloud_api import CloudApiClient
from balie_agent.adapters.event_poster import HttpPoster
from balie_agent.adapters.notifier import AppriseNotifier
from balie_agent.adapters.transcription import OpenAITranscriber
from balie_agent.channel_settings import ChannelSettings
from balie_agent.outbox.events import EventCourier, signing_key
from balie_agent.outbox.relay import Relay
from balie_agent.whatsapp.customers import Customers
from balie_agent.whatsapp.holds import Holds
from balie_agent.whatsapp.inbox import Inbox
from balie_agent.whatsapp.inbox_queue import InboxQueue
from balie_agent.whatsapp.incoming import Incoming
from balie_agent.whatsapp.media import MediaQueue
from balie_agent.whatsapp.presence import Presence
from balie_agent.whatsapp.routes import template_router, webhook_router
from balie_agent.whatsapp.sending import Sender
from balie_agent.wiring.core import Core, Part
from balie_agent.work.ports import Chore


def build_whatsapp(core: Core) -> Part:
    environment = ChannelSettings.read()
    database, config, outbox, wake = core.database, core.config, core.outbox, core.wake
    lease_seconds = core.settings.lease_seconds
    lines = environment.lines(config)

    api = CloudApiClient()
    presence = Presence(api)
    transcriber = build_transcriber(environment)
    for resource in (api, presence, transcriber):
        if resource:
            core.closing.push_async_callback(resource.close)

    holds = Holds(database, lines, outbox, wake)
    sender = Sender(database, config, lines, api, outbox, core.handoffs, holds, wake)
    events = _build_event_courier(core)
    relay = Relay(
        database, {"whatsapp": sender, "webhook": events, "notification": events}, lease_seconds
    )
    price = environment.transcription_usd_per_minute
    media = MediaQueue(
        database, config, lines, api, transcriber, price, core.spend, wake, lease_seconds
    )
    inbox = Inbox(database, config, lines, wake)
    incoming = Incoming(config, core.intake, outbox, core.handoffs, media, presence)
    items = InboxQueue(database, lines, outbox, Customers(database, config), incoming, sender)
    return Part(
        routers=[webhook_router(inbox), template_router(database, lines, api)],
        queues=[items, media, relay],
        chores=[
            Chore("measure_inbox", 10, inbox.measure),
            Chore("measure_outbox", 10, relay.measure),
            Chore("lift_holds", 600, holds.lift_for_new_tokens),
            Chore("prune_inbox", 3600, inbox.prune),
            Chore("prune_outbox", 3600, relay.prune),
        ],
    )


def build_transcriber(environment: ChannelSettings) -> OpenAITranscriber | None:
    if environment.transcription_base_url is None:
        return None
    return OpenAITranscriber(
        environment.transcription_base_url,
        environment.transcription_model,
        environment.transcription_api_key,
    )


def _build_event_courier(core: Core) -> EventCourier:
    for account in core.config.all_accounts().values():
        for webhook in account.webhooks:
            signing_key(webhook.secret.get_secret_value())  # a bad one stops the start
    poster = HttpPoster()
    core.closing.push_async_callback(poster.close)
    return EventCourier(
        core.database, core.config, core.outbox, poster, AppriseNotifier(), core.settings.public_url
    )
