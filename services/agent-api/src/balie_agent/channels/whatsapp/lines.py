"""Each configured number, with everything that is needed to use it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from balie_agent.config.accounts import Account, Config
from balie_agent.config.whatsapp import WhatsApp
from balie_kit.errors import Misconfigured


@dataclass(frozen=True)
class Line:
    number_id: str
    account: str
    agent: str
    business_account_id: str | None
    token: str = field(repr=False)
    settings: WhatsApp = field(repr=False)

    @property
    def api_url(self) -> str:
        base = self.settings.base_url.rstrip("/")
        return base if re.search(r"/v\d+\.\d+$", base) else f"{base}/{self.settings.api_version}"


class Lines:
    def __init__(self, config: Config, settings: Mapping[str, WhatsApp]) -> None:
        """`settings` holds each account's section, with the environment filled in."""
        self.settings = settings
        self._by_id: dict[str, Line] = {}
        for name, account in config.all_accounts().items():
            for line in _lines_of(name, account, settings[name]):
                if other := self._by_id.get(line.number_id):
                    raise Misconfigured(
                        f"The WhatsApp number {line.number_id} is in two accounts,"
                        f" `{other.account}` and `{name}`."
                    )
                self._by_id[line.number_id] = line

    def __iter__(self) -> Iterator[Line]:
        return iter(self._by_id.values())

    def find(self, account: str, number_id: str | None) -> Line | None:
        line = self._by_id.get(number_id or "")
        return line if line and line.account == account else None


def _lines_of(name: str, account: Account, settings: WhatsApp) -> Iterator[Line]:
    for number in settings.numbers:
        agent = number.agent or account.first_agent
        token = number.access_token or settings.access_token
        if agent not in account.agents:
            raise Misconfigured(
                f"The WhatsApp number {number.id} names the agent `{agent}`;"
                f" use {', '.join(account.agents)}."
            )
        if token is None:
            raise Misconfigured(
                f"The WhatsApp number {number.id} has no access token. Set"
                " BALIE_WHATSAPP_ACCESS_TOKEN, or `whatsapp.access_token` in its account."
            )
        business = number.business_account_id or settings.business_account_id
        yield Line(number.id, name, agent, business, token.get_secret_value(), settings)
