"""Builds the channels, with the one way in and the one way out that they share."""

from balie_agent.adapters.event_poster import HttpPoster
from balie_agent.adapters.notifier import AppriseNotifier
from balie_agent.adapters.transcription import OpenAITranscriber
from balie_agent.channel_settings import ChannelSettings
from balie_agent.channels.chatwoot import channel as chatwoot
from balie_agent.channels.consent import Consent
from balie_agent.channels.egress import Egress
from balie_agent.channels.feedback import Feedbacks
from balie_agent.channels.inbox import Inbox
from balie_agent.channels.inbox_queue import InboxQueue
from balie_agent.channels.ingress import Ingress
from balie_agent.channels.media import Files, MediaQueue
from balie_agent.channels.rest import channel as rest
from balie_agent.channels.services import Services
from balie_agent.channels.whatsapp import channel as whatsapp
from balie_agent.conversations.contacts import Contacts
from balie_agent.outbox.events import EventCourier, signing_key
from balie_agent.outbox.relay import Courier, Relay
from balie_agent.outreach.routes import outreach_router
from balie_agent.outreach.service import Outreaches
from balie_agent.wiring.core import Core, Part
from balie_kit.keys import DEFAULT_ACCOUNT
from balie_kit.work.ports import Chore

BUILDERS = (whatsapp.build, chatwoot.build, rest.build)
# Those with the trait `has_own_staff`, for a restore, which builds no channel.
STAFFED = (chatwoot.ChatwootChannel.name,)


def build_channels(core: Core) -> Part:
    database, channels, outbox = core.database, core.channels, core.outbox
    environment, lease_seconds = ChannelSettings.read(), core.settings.lease_seconds
    if transcriber := build_transcriber(environment):
        core.closing.push_async_callback(transcriber.close)
    files = Files(core.config, channels, transcriber is not None, core.wake)
    services = _build_services(core, files)
    plugs = [build(services) for build in BUILDERS]
    for plug in plugs:
        channels.add(plug.channel)

    events = _build_event_courier(core)
    couriers: dict[str, Courier] = {"webhook": events, "notification": events}
    couriers |= {
        each.name: each for each in channels if not each.traits(DEFAULT_ACCOUNT).caller_waits
    }
    relay = Relay(database, couriers, services.egress.abandon, lease_seconds)
    price = environment.transcription_usd_per_minute
    outreaches = Outreaches(database, core.config, channels, outbox)
    return Part(
        routers=[outreach_router(outreaches), *(each for plug in plugs for each in plug.routers)],
        queues=[
            InboxQueue(database, core.config, channels, outbox),
            MediaQueue(
                database, channels, files, outbox, transcriber, price, core.spend, lease_seconds
            ),
            relay,
        ],
        chores=[
            Chore("send_outreach", 1, outreaches.send_due),
            Chore("measure_inbox", 10, services.inbox.measure),
            Chore("measure_outbox", 10, relay.measure),
            Chore("prune_inbox", 3600, services.inbox.prune),
            Chore("prune_outbox", 3600, relay.prune),
            *(chore for plug in plugs for chore in plug.chores),
        ],
    )


def _build_services(core: Core, files: Files) -> Services:
    shared = (core.config, core.channels, core.intake, core.outbox, core.handoffs)
    return Services(
        config=core.config,
        database=core.database,
        wake=core.wake,
        channels=core.channels,
        inbox=Inbox(core.database, core.config, core.wake),
        contacts=Contacts(core.database, core.config),
        ingress=Ingress(*shared, Consent(*shared), files),
        egress=Egress(core.database, core.config, core.outbox, core.handoffs),
        feedbacks=Feedbacks(core.config, core.channels, core.outbox, core.handoffs),
        outbox=core.outbox,
        handoffs=core.handoffs,
        handling=core.handling,
        public_url=core.settings.public_url,
        closing=core.closing,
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
