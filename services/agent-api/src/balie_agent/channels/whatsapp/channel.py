"""WhatsApp, through Meta's Cloud API."""

from datetime import timedelta

from balie_agent.channels.ports import Channel, Traits
from balie_agent.config.accounts import Config


class WhatsAppChannel(Channel):
    name = "whatsapp"

    def __init__(self, config: Config) -> None:
        self._config = config

    def traits(self, account: str) -> Traits:
        settings = self._config.account(account).whatsapp
        return Traits(
            "WhatsApp",
            quiet_seconds=settings.quiet_seconds,
            max_wait_seconds=settings.max_wait_seconds,
            reply_window=timedelta(hours=24),
            most_choices=10,
            formatting="light",
            vouches_for_phone=True,
            can_ask_for_contact=True,
            has_templates=True,
        )
