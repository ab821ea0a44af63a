"""The environment that every channel shares. A channel's own names are in its folder."""

from decimal import Decimal
from typing import Self

from pydantic import Field, ValidationError

from balie_agent.config.whatsapp import BaseUrl, Token
from balie_kit.config_file import describe
from balie_kit.errors import Misconfigured
from balie_kit.settings import Environment


class ChannelEnvironment(Environment):
    @classmethod
    def read(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            named = [
                {**each, "loc": [f"BALIE_{each['loc'][0]}".upper()]} for each in error.errors()
            ]
            raise Misconfigured(describe(named)) from None


class ChannelSettings(ChannelEnvironment):
    transcription_base_url: BaseUrl | None = None
    transcription_api_key: Token | None = None
    transcription_model: str | None = None
    transcription_usd_per_minute: Decimal = Field(Decimal("0.006"), ge=0)
