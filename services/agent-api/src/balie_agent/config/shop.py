"""Which shop an account sells through, and how Balie signs in to it."""

from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat, SecretStr

from balie_agent.config.environment import Expanded, HttpAddress, Secret
from balie_kit.config_file import Section

ShopKind = Annotated[str, AfterValidator(str.lower)]  # one of those in `wiring.shops`
# A pasted key often ends in a space or a line break, which no header may hold.
Credential = Annotated[Secret, AfterValidator(lambda it: SecretStr(it.get_secret_value().strip()))]


class ShopSettings(Section):
    kind: ShopKind = "generic"
    url: HttpAddress | None = None
    store_id: Annotated[Expanded, Field(pattern=r"^\d+$")] | None = None
    token: Credential | None = None
    key: Credential | None = None
    secret: Credential | None = None
    same_customer_ids: bool = False
    honours_idempotency_keys: bool = False
    lists_refunds: bool = False
    timeout_seconds: PositiveFloat = 10

    @property
    def is_set_up(self) -> bool:
        return self.kind != "generic" or self.url is not None
