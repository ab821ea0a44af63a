"""The kinds of shop that `shop.kind` can name."""

from collections.abc import Callable

from balie_agent.commerce.generic import GenericShop
from balie_agent.commerce.nuvemshop import Nuvemshop
from balie_agent.commerce.orders import Orders
from balie_agent.commerce.ports import Shop
from balie_agent.commerce.shopify.shop import Shopify
from balie_agent.commerce.woocommerce import WooCommerce
from balie_agent.config.accounts import Config
from balie_agent.config.shop import ShopSettings
from balie_agent.effects.http import Http
from balie_kit.database import Database
from balie_kit.errors import Misconfigured
from balie_kit.keys import DEFAULT_ACCOUNT

KINDS: dict[str, Callable[[Http, ShopSettings], Shop]] = {
    "generic": GenericShop,
    "nuvemshop": Nuvemshop,
    "shopify": Shopify,
    "woocommerce": WooCommerce,
}


def build_shop(http: Http, settings: ShopSettings, account: str = DEFAULT_ACCOUNT) -> Shop:
    where = "shop" if account == DEFAULT_ACCOUNT else f"accounts.{account}.shop"
    if settings.kind not in KINDS:
        raise Misconfigured(f"balie.yaml: {where}.kind: use one of {', '.join(KINDS)}")
    try:
        return KINDS[settings.kind](http, settings)
    except ValueError as error:
        raise Misconfigured(f"balie.yaml: {where}: {error}") from None


def build_orders(config: Config, http: Http, database: Database) -> dict[str, Orders]:
    """By account, for those that have a shop."""
    return {
        name: Orders(build_shop(http, it.shop, name), database, name, it)
        for name, it in config.all_accounts().items()
        if it.shop.is_set_up
    }
