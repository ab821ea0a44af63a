"""Stand-ins for shops. Each refuses what the real service is documented to refuse."""

from tests.fakes.shops.generic import FakeGenericShop
from tests.fakes.shops.nuvemshop import FakeNuvemshop
from tests.fakes.shops.shopify import FakeShopify
from tests.fakes.shops.woocommerce import FakeWooCommerce

SHOPS = {
    "generic": FakeGenericShop,
    "nuvemshop": FakeNuvemshop,
    "shopify": FakeShopify,
    "woocommerce": FakeWooCommerce,
}
