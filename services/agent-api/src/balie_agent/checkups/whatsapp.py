"""Checks an account's WhatsApp webhook, numbers and templates, and sends nothing."""

import secrets

from balie_agent.adapters.calls import calling, new_client
from balie_agent.channels.whatsapp.catalogue import Catalogue
from balie_agent.channels.whatsapp.client import CloudApiClient
from balie_agent.channels.whatsapp.lines import Line, Lines
from balie_agent.channels.whatsapp.ports import MetaError
from balie_agent.channels.whatsapp.refusals import refusal_for
from balie_agent.checkups.report import SECONDS, Report, of_account
from balie_agent.config.whatsapp import WhatsApp
from balie_kit.database import DATABASE_ERRORS, Database
from balie_kit.errors import Conflict

_NO_BUSINESS_ACCOUNT = "Set `whatsapp.business_account_id` to have the templates checked."


def is_set_up(section: WhatsApp) -> bool:
    """Even if only in part."""
    return bool(section.numbers or section.app_secret or section.access_token)


async def check_whatsapp(
    report: Report,
    public_url: str | None,
    database: Database,
    lines: Lines,
    account: str,
    *,
    is_new: bool = False,
) -> None:
    with report.checking(of_account("WhatsApp", account), "Check BALIE_PUBLIC_URL."):
        await _check_webhook(report, public_url, account, lines.settings[account])
    api = CloudApiClient()
    for line in (each for each in lines if each.account == account):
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


async def _check_webhook(report: Report, url: str | None, name: str, section: WhatsApp) -> None:
    if not section.numbers:
        if is_set_up(section):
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
