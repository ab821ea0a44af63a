"""An account's WhatsApp numbers."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PositiveFloat, SecretStr, model_validator

from balie_agent.config.agents import Wording
from balie_agent.config.environment import Expanded, Secret
from balie_kit.config_file import Section


def _check_token(token: SecretStr) -> SecretStr:
    value = token.get_secret_value().strip()
    if not re.fullmatch(r"[!-~]+", value):
        raise ValueError("it is blank, or holds a character that no token has")
    return SecretStr(value)


def _check_id(id: str) -> str:
    if not re.fullmatch(r"[\w-]{1,64}", id.strip(), re.ASCII):
        raise ValueError("give the ID from Meta's API Setup page, which is not the phone number")
    return id.strip()


Token = Annotated[Secret, AfterValidator(_check_token)]
MetaId = Annotated[Expanded, AfterValidator(_check_id)]
BaseUrl = Annotated[Expanded, Field(pattern=r"^https?://[^/\s]+\S*$")]


class Number(Section):
    id: MetaId  # Meta's phone number ID
    agent: str | None = None  # default: the account's first
    access_token: Token | None = None  # default: the account's
    business_account_id: MetaId | None = None  # default: the account's


class Template(Section):
    """Carries a message after the 24-hour window has closed, as its one parameter."""

    name: str = Field(pattern=r"^[a-z0-9_]{1,512}$")
    language: Wording  # Meta's code, such as pt_BR; or one for each language of conversation


class WhatsApp(Section):
    app_secret: Secret | None = None
    verify_token: Secret | None = None
    access_token: Token | None = None
    business_account_id: MetaId | None = None  # default: the one that webhooks name
    numbers: list[Number] = Field(default_factory=list)
    template: Template | None = None
    base_url: BaseUrl = "https://graph.facebook.com"
    api_version: str = Field("v26.0", pattern=r"^v\d+\.\d+$")
    timeout_seconds: PositiveFloat = 15
    quiet_seconds: float = Field(2, ge=0)
    max_wait_seconds: float = Field(8, ge=0)
    max_attachment_mb: PositiveFloat = 25

    @model_validator(mode="after")
    def _numbers_differ(self) -> Self:
        if len({number.id for number in self.numbers}) < len(self.numbers):
            raise ValueError("numbers: an `id` is given twice")
        return self
