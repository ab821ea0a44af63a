"""The environment of the WhatsApp channel."""

from pydantic import SecretStr

from balie_agent.channel_settings import ChannelEnvironment
from balie_agent.channels.whatsapp.lines import Lines
from balie_agent.config.accounts import Config
from balie_agent.config.whatsapp import BaseUrl, MetaId, Number, Token
from balie_kit.keys import DEFAULT_ACCOUNT


class WhatsAppSettings(ChannelEnvironment):
    whatsapp_app_secret: SecretStr | None = None
    whatsapp_verify_token: SecretStr | None = None
    whatsapp_access_token: Token | None = None
    whatsapp_phone_number_id: MetaId | None = None
    whatsapp_business_account_id: MetaId | None = None
    whatsapp_base_url: BaseUrl | None = None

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
