"""An account's WhatsApp numbers."""

from pydantic import Field

from balie_kit.config_file import Section


class WhatsApp(Section):
    quiet_seconds: float = Field(2, ge=0)
    max_wait_seconds: float = Field(8, ge=0)
