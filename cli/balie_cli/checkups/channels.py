"""Checks how customers and staff are reached."""

import io
import wave

from sqlalchemy import func, select

from balie_agent.adapters.event_poster import HttpPoster
from balie_agent.adapters.notifier import AppriseNotifier, service_of
from balie_agent.channel_settings import ChannelSettings
from balie_agent.channels.ports import Media
from balie_agent.channels.whatsapp.tables import Hold
from balie_agent.checkups.report import Report, of_account
from balie_agent.config.accounts import Account
from balie_agent.outbox.events import signed_headers, signing_key
from balie_agent.schema.inbox import InboxItem
from balie_agent.settings import Settings
from balie_agent.wiring.channels import build_transcriber
from balie_cli.databases import opened
from balie_contracts.events import Event
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import DATABASE_ERRORS
from balie_kit.errors import Unavailable

_TEST_TEXT = "This is a test from `balie doctor`."


async def check_backlog(report: Report, settings: Settings) -> None:
    failed = select(func.count()).where(InboxItem.due_at.is_not(None), InboxItem.status == "failed")
    held = select(Hold.number_id).where(Hold.retry_at.is_not(None))
    try:
        async with opened(settings, "agent") as database, database.read() as session:
            count, numbers = await session.scalar(failed), (await session.scalars(held)).all()
    except (Unavailable, *DATABASE_ERRORS):  # reported on the database's own line
        return
    with report.checking("Channels"):
        if count:
            report.note(f"{count} items failed. See `reason` in the table agent_inbox.")
        for number in numbers:
            report.note(f"Meta refused the last send from {number}, so its replies are on hold.")


async def check_transcription(report: Report, environment: ChannelSettings) -> None:
    fix = "Check BALIE_TRANSCRIPTION_BASE_URL (it ends in /v1), _API_KEY and _MODEL."
    with report.checking("Transcription", fix):
        if (transcriber := build_transcriber(environment)) is None:
            report.note("None, so customers are asked to type. See BALIE_TRANSCRIPTION_BASE_URL.")
            return
        try:
            await transcriber.transcribe(_second_of_silence())
        finally:
            await transcriber.close()
        report.ok(f"{transcriber.model} answers.")
        if transcriber.is_openai and transcriber.model == "whisper-1":
            report.note("OpenAI ends it on 2027-02-26. Unset BALIE_TRANSCRIPTION_MODEL.")


def _second_of_silence() -> Media:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(bytes(32000))
    return Media(content.getvalue(), "audio/wav")


async def check_notifications(report: Report, name: str, account: Account, send: bool) -> None:
    untried = "valid; --send-test tries it."
    if not account.notify:
        with report.checking(of_account("Notifications", name)):
            report.note("None, so staff see handoffs and alerts only in the console. See `notify`.")
    for number, secret in enumerate(account.notify, 1):
        with report.checking(of_account(f"Notification URL {number}", name), "See docs/events.md."):
            service = service_of(url := secret.get_secret_value())
            if send:
                await AppriseNotifier().notify(url, "Balie: test", _TEST_TEXT)
            report.ok(f"{service}, {'sent.' if send else untried}")
    for number, webhook in enumerate(account.webhooks, 1):
        with report.checking(of_account(f"Event webhook {number}", name), "See docs/events.md."):
            signing_key(webhook.secret.get_secret_value())
            if send:
                await _post_test_event(name, webhook.url, webhook.secret.get_secret_value())
            report.ok("Sent." if send else untried.capitalize())


async def _post_test_event(account: str, url: str, secret: str) -> None:
    event = Event(
        id=new_id("evt"),
        type="alert",
        account=account,
        conversation_id=None,
        created_at=clock.now(),
        data={"kind": "test", "text": _TEST_TEXT},
    )
    content, poster = event.model_dump_json().encode(), HttpPoster()
    try:
        await poster.post(url, content, signed_headers(secret, event.id, content))
    finally:
        await poster.close()
