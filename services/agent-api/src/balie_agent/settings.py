"""The agent API's environment."""

from pydantic import PositiveFloat, SecretStr

from balie_agent.config.accounts import Config
from balie_agent.config.environment import HttpAddress
from balie_agent.config.shop import ShopKind
from balie_kit.config_file import load_config
from balie_kit.settings import CommonSettings


class Settings(CommonSettings):
    redis_url: SecretStr | None = None
    rag_url: HttpAddress = "http://127.0.0.1:8001"
    rag_key: SecretStr | None = None  # default: the admin key
    public_url: HttpAddress | None = None  # for links in notifications
    lease_seconds: PositiveFloat = 30
    drain_seconds: PositiveFloat = 20

    shop_kind: ShopKind | None = None
    shop_url: HttpAddress | None = None
    shop_token: SecretStr | None = None

    def load_config(self) -> Config:
        """balie.yaml, with the environment filling in the default account's connections."""
        config = load_config(self.config_path(), Config)
        shop: dict[str, object] = {"kind": self.shop_kind or config.shop.kind}
        # A store named in the file keeps its own address, or its keys would go to another API.
        if self.shop_kind or config.shop.kind == "generic":
            shop["url"] = self.shop_url or config.shop.url
            shop["token"] = self.shop_token or config.shop.token
        rag_key = self.rag_key or config.rag_key or self.admin_key
        changes = {"shop": config.shop.model_copy(update=shop), "rag_key": rag_key}
        return config.model_copy(update=changes)
