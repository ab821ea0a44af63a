"""The environment of the WhatsApp channel."""

from decimal import Decimal

from pydantic import Field, SecretStr, ValidationError

from balie_agent.config.accounts import Config
from balie_agent.config.whatsapp import BaseUrl, MetaId, Number, Token
from balie_agent.whatsapp.lines import Lines
from balie_kit.config_file import describe
from balie_kit.errors import Misconfigured
from balie_kit.keys import DEFAULT_ACCOUNT
from balie_kit.settings import Environment


class ChannelSettings(Environment):
    whatsapp_app_secret: SecretStr | None = None
    whatsapp_verify_token: SecretStr | None = None
    whatsapp_access_token: Token | None = None
    whatsapp_phone_number_id: MetaId | None = None
    whatsapp_business_account_id: MetaId | None = None
    whatsapp_base_url: BaseUrl | None = None

    transcription_base_url: BaseUrl | None = None
    transcription_api_key: Token | None = None
    transcription_model: str = "whisper-1"
    transcription_usd_per_minute: Decimal = Field(Decimal("0.006"), ge=0)

    @classmethod
    def read(cls) -> "ChannelSettings":
        try:
            return cls()
        except ValidationError as error:
            named = [
                {**each, "loc": [f"BALIE_{each['loc'][0]}".upper()]} for each in error.errors()
            ]
            raise Misconfigured(describe(named)) from None

    def lines(self, config: Config) -> Lines:
        """The environment describes the default account, and gives the others their base URL."""
        sections = {name: account.whatsapp for name, account in config.all_accounts().items()}
        for name, section in sections.items():
            if self.whatsapp_base_url and "base_url" not in section.model_fields_set:
                sections[name] = section.model_copy(update={"base_url": self.whatsapp_base_url})
        numbers = config.whatsapp.numbers
        if (id := self.whatsapp_phone_number_id) and all(number.id != id for number in numbers):
            numbers = [Number(id=id), *numbers]
        given = {
            "app_secret": self.whatsapp_app_secret,
            "verify_token": self.whatsapp_verify_token,
            "access_token": self.whatsapp_access_token,
            "business_account_id": self.whatsapp_business_account_id,
            "base_url": self.whatsapp_base_url,
            "numbers": numbers,
        }
        changes = {name: value for name, value in given.items() if value}
        sections[DEFAULT_ACCOUNT] = sections[DEFAULT_ACCOUNT].model_copy(update=changes)
        return Lines(config, sections)
