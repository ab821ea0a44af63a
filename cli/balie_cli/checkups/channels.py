"""Checks how customers and staff are reached."""

import io
import secrets
import wave

from sqlalchemy import func, select

from balie_agent.adapters.calls import calling, new_client
from balie_agent.adapters.event_poster import HttpPoster
from balie_agent.adapters.notifier import AppriseNotifier, service_of
from balie_agent.channel_settings import ChannelSettings
from balie_agent.channels.ports import Media
from balie_agent.channels.whatsapp.catalogue import Catalogue
from balie_agent.channels.whatsapp.client import CloudApiClient
from balie_agent.channels.whatsapp.lines import Line, Lines
from balie_agent.channels.whatsapp.ports import MetaError
from balie_agent.channels.whatsapp.refusals import refusal_for
from balie_agent.channels.whatsapp.tables import Hold
from balie_agent.config.accounts import Account
from balie_agent.config.whatsapp import WhatsApp
from balie_agent.outbox.events import signed_headers, signing_key
from balie_agent.schema.inbox import InboxItem
from balie_agent.settings import Settings
from balie_agent.wiring.channels import build_transcriber
from balie_cli.checkups.core import SECONDS
from balie_cli.checkups.report import Report, of_account
from balie_cli.databases import opened
from balie_contracts.events import Event
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import DATABASE_ERRORS, Database
from balie_kit.errors import Conflict, Unavailable

_NO_BUSINESS_ACCOUNT = "Set `whatsapp.business_account_id` to have the templates checked."
_TEST_TEXT = "This is a test from `balie doctor`."


async def check_whatsapp(report: Report, settings: Settings, lines: Lines, *, is_new: bool) -> None:
    for name, section in lines.settings.items():
        with report.checking(of_account("WhatsApp", name), "Check BALIE_PUBLIC_URL."):
            await _check_webhook(report, settings.public_url, name, section)
    api, database = CloudApiClient(), Database(settings.database_url_of("agent"))
    for line in lines:
        fix = "Check `whatsapp.base_url`, and that this machine can reach it."
        with report.checking(f"WhatsApp number {line.number_id}", fix):
            try:
                report.ok(await api.describe_number(line))
                if is_new and not line.business_account_id:  # looking would create the database
                    report.note(_NO_BUSINESS_ACCOUNT)
                else:
                    await _check_templates(report, Catalogue(database, api), line)
            except MetaError as error:
                report.fault(refusal_for(error.code).reason)
    await api.close()
    await database.close()


async def _check_webhook(report: Report, url: str | None, name: str, section: WhatsApp) -> None:
    if not section.numbers:
        if section.app_secret or section.access_token:
            report.fault("No number. Set BALIE_WHATSAPP_PHONE_NUMBER_ID, or `whatsapp.numbers`.")
        else:
            report.note("Not set up. See docs/whatsapp.md.")
        return
    for key in ("app_secret", "verify_token"):
        if not getattr(section, key):
            where = f"BALIE_WHATSAPP_{key.upper()}" if name == "default" else f"`whatsapp.{key}`"
            report.fault(f"Meta's webhooks are refused. Set {where}.")
    if not url:
        report.note("Set BALIE_PUBLIC_URL to have the webhook checked, and links in notifications.")
    elif section.verify_token:
        path = "/webhooks/whatsapp" + ("" if name == "default" else f"/{name}")
        challenge, token = secrets.token_hex(8), section.verify_token.get_secret_value().strip()
        query = {"hub.mode": "subscribe", "hub.verify_token": token, "hub.challenge": challenge}
        async with new_client() as http, calling("The public URL", SECONDS):
            response = await http.get(url.rstrip("/") + path, params=query)
        if response.text != challenge:
            report.fault(
                f"{path} on the public URL answers HTTP {response.status_code} without the"
                " challenge. Forward it to the agent API, and restart that if the token changed."
            )
        elif url.startswith("https://"):
            report.ok(f"{path} answers on the public URL.")
        else:
            report.note(f"{path} answers, but Meta only calls https:// addresses.")


async def _check_templates(report: Report, catalogue: Catalogue, line: Line) -> None:
    if (template := line.settings.template) is None:
        report.note("No `whatsapp.template`, so no message goes out after the 24-hour window.")
    try:
        forms = await catalogue.forms(line)
    except (Conflict, *DATABASE_ERRORS):  # the database is reported on its own line
        report.note(_NO_BUSINESS_ACCOUNT)
        return
    except MetaError:
        if template:
            raise
        report.note("The token may not list templates. Give it whatsapp_business_management.")
        return
    for form in forms:
        if form.obstacle:
            it = f"The template `{form.name}` in {form.language}"
            report.note(f"{it} is not offered, as it has {form.obstacle}.")
    if template is None:
        return
    approved = {form.language: form for form in forms if form.name == template.name}
    codes = (
        [template.language] if isinstance(template.language, str) else template.language.values()
    )
    for code in dict.fromkeys(codes):
        it = f"The template `{template.name}` in {code}"
        if code not in approved:
            report.fault(f"{it} does not exist or is not approved. See WhatsApp Manager.")
        elif approved[code].obstacle or [blank.type for blank in approved[code].blanks] != ["text"]:
            report.fault(f"{it} must have exactly one parameter, for the message.")
        else:
            report.ok(f"{it} is approved.")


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
