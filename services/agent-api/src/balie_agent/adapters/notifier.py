"""Notifies staff through Apprise: e-mail, Slack, Telegram and many more."""

import asyncio

from balie_kit.errors import Misconfigured, Unavailable

_UNKNOWN_URL = "Apprise does not understand this notification URL."


class AppriseNotifier:
    async def notify(self, url: str, title: str, text: str) -> None:
        await asyncio.to_thread(_notify, url, title, text)


def service_of(url: str) -> str:
    """The name of the service that a URL is for."""
    import apprise  # only when used: it loads over a hundred plugins

    if service := apprise.Apprise.instantiate(url):
        return str(service.service_name)
    raise Misconfigured(_UNKNOWN_URL)


def _notify(url: str, title: str, text: str) -> None:
    import apprise

    services = apprise.Apprise()
    if not services.add(url):
        raise Misconfigured(_UNKNOWN_URL)
    # Declared as text, it is escaped for services that read HTML or Markdown.
    if not services.notify(body=text, title=title, body_format=apprise.NotifyFormat.TEXT):
        raise Unavailable("The notification service did not take it.")
