"""Checks the Chatwoot set-up, and changes nothing there."""

import json

from balie_agent.adapters.calls import calling, new_client
from balie_agent.channels.chatwoot.channel import settings_by_account
from balie_agent.channels.chatwoot.client import ChatwootClient, Rejected
from balie_agent.channels.chatwoot.webhook import signature_of
from balie_agent.checkups.report import SECONDS, Report, of_account
from balie_agent.config.accounts import Config
from balie_agent.config.chatwoot import Chatwoot
from balie_kit import clock
from balie_kit.errors import Misconfigured

_NO_CONVERSATION = "0"  # Chatwoot numbers them from 1
_NOT_CHATWOOT = "`chatwoot.url` does not answer as Chatwoot does. Give its address, with no path."


async def check_chatwoot(
    report: Report, public_url: str | None, config: Config, account: str
) -> None:
    client = ChatwootClient()
    with report.checking("Chatwoot"):
        if settings := settings_by_account(config).get(account):
            with report.checking(of_account("Chatwoot", account)):
                await _check_token(client, settings)
                await _check_account(client, settings)
                report.ok("The access token is a bot's, and Chatwoot accepts it.")
            with report.checking(of_account("Chatwoot", account), "Check BALIE_PUBLIC_URL."):
                await _check_webhook(report, public_url, account, settings)
    await client.close()


async def _check_token(client: ChatwootClient, settings: Chatwoot) -> None:
    try:
        profile = await client.read_profile(settings)
    except Rejected as refusal:
        if refusal.status != 401 or not refusal.error:
            raise Misconfigured(_NOT_CHATWOOT) from None
        if "bots" not in refusal.error:
            raise Misconfigured("Chatwoot does not know `chatwoot.access_token`.") from None
        return
    raise Misconfigured(
        "`chatwoot.access_token` is a person's, so each reply would count as a takeover."
        " Use the bot's token, from Settings > Bots."
        if "id" in profile
        else _NOT_CHATWOOT
    )


async def _check_account(client: ChatwootClient, settings: Chatwoot) -> None:
    """Chatwoot checks the bot's access to an account before it looks for the conversation."""
    try:
        await client.set_status(settings, _NO_CONVERSATION, "pending")
    except Rejected as refusal:
        if refusal.status != 404:
            raise Misconfigured(
                f"The bot has no access to account {settings.account_id}."
                " Check `chatwoot.account_id`, and that the bot is connected to an inbox."
            ) from None


async def _check_webhook(report: Report, url: str | None, name: str, settings: Chatwoot) -> None:
    if not url:
        report.note("Set BALIE_PUBLIC_URL to have the webhook checked, and links to approvals.")
        return
    address = url.rstrip("/") + "/webhooks/chatwoot" + ("" if name == "default" else f"/{name}")
    content = json.dumps({"event": "balie_doctor", "account": {"id": settings.account_id}}).encode()
    timestamp = str(int(clock.now().timestamp()))
    headers = {
        "content-type": "application/json",
        "x-chatwoot-timestamp": timestamp,
        "x-chatwoot-signature": signature_of(settings, timestamp, content),
    }
    async with new_client() as http, calling("The public URL", SECONDS):
        response = await http.post(address, content=content, headers=headers)
    if response.is_success and response.text.startswith('{"stored"'):
        report.ok(f"{address} takes signed events. Give the bot this webhook URL.")
    else:
        report.fault(
            f"{address} answers HTTP {response.status_code} to a signed event. Forward it to the"
            " agent API, and restart that if balie.yaml changed."
        )
