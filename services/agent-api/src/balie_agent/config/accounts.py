"""The whole of balie.yaml. Its top level describes the account `default`."""

from typing import Annotated, Any, Self, get_args

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, PrivateAttr, model_validator

from balie_agent.config.agents import Agent, Duration
from balie_agent.config.business import Business
from balie_agent.config.chatwoot import Chatwoot
from balie_agent.config.environment import HttpAddress, Secret
from balie_agent.config.shop import ShopSettings
from balie_agent.config.texts import TEXTS, TextOverrides
from balie_agent.config.tools import CustomTool, McpServer, check_references
from balie_agent.config.whatsapp import WhatsApp
from balie_contracts.base import Name
from balie_contracts.events import EventType
from balie_kit.config_file import Section
from balie_kit.errors import NotFound
from balie_kit.keys import DEFAULT_ACCOUNT
from balie_kit.llm.prices import Price

ToolName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,63}$")]


class Handoff(Section):
    alert_after_minutes: Duration = 15
    return_after_idle_hours: Duration = 24


class EventWebhook(Section):
    url: HttpAddress
    secret: Secret
    events: list[EventType] = Field(default_factory=lambda: list(get_args(EventType)))


class PlaygroundCustomer(Section):
    name: str
    phone: str | None = None
    email: str | None = None


class Account(Section):
    business: Business = Business()
    agents: dict[Name, Agent] = Field(default_factory=lambda: {"support": Agent()}, min_length=1)
    tools: dict[ToolName, CustomTool] = Field(default_factory=dict)
    mcp_servers: dict[Name, McpServer] = Field(default_factory=dict)
    shop: ShopSettings = ShopSettings()
    whatsapp: WhatsApp = WhatsApp()
    chatwoot: Chatwoot | None = None
    handoff: Handoff = Handoff()
    approvals_expire_after_hours: Duration = 72
    texts: TextOverrides = Field(default_factory=dict)
    notify: list[Secret] = Field(default_factory=list)  # Apprise URLs
    webhooks: list[EventWebhook] = Field(default_factory=list)
    rag_key: Secret | None = None
    playground_customers: list[PlaygroundCustomer] = Field(default_factory=list)
    attachment_quota_mb: PositiveFloat = 200  # of one customer's files, in 30 days
    outreach_per_day: NonNegativeInt = 250  # messages with which the business writes first
    retention_days: PositiveInt | None = None

    @model_validator(mode="after")
    def _tools_name_what_exists(self) -> Self:
        check_references(self.tools, self.mcp_servers)
        return self

    @property
    def first_agent(self) -> str:
        return next(iter(self.agents))

    def text(self, key: str, language: str, **values: str) -> str:
        overrides = next((texts for lang, texts in self.texts.items() if lang == language), {})
        return overrides.get(key, TEXTS[key][language]).format(**values)


class Concurrency(Section):
    total: PositiveInt = 200
    per_customer: PositiveInt = 5
    # A customer may start this many runs at once; after that, one every so many seconds.
    burst: PositiveInt = 30
    seconds_between_runs: float = Field(6, ge=0)


class Config(Account):
    """Settings change while Balie runs, so ask for an account each time that you need it."""

    accounts: dict[Name, Account] = Field(default_factory=dict)
    concurrency: Concurrency = Concurrency()
    prices: dict[str, Price] = Field(default_factory=dict)
    knowledge: Any = None  # the RAG API validates this
    _in_force: dict[str, Account] = PrivateAttr(default_factory=dict)

    @model_validator(mode="after")
    def _default_is_the_top_level(self) -> Self:
        if DEFAULT_ACCOUNT in self.accounts:
            raise ValueError("accounts: `default` is the top level of the file; use another name")
        return self

    def all_accounts(self) -> dict[str, Account]:
        return {DEFAULT_ACCOUNT: self, **self.accounts, **self._in_force}

    def account(self, name: str) -> Account:
        return self._in_force.get(name) or self.as_written(name)

    def put_in_force(self, name: str, account: Account) -> None:
        self._in_force[name] = account

    def as_written(self, name: str) -> Account:
        if found := self if name == DEFAULT_ACCOUNT else self.accounts.get(name):
            return found
        raise NotFound(f"The account `{name}` is not in balie.yaml.")
