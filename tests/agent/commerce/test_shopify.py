"""What is particular to Shopify."""

import asyncio
import time
from decimal import Decimal

import pytest

from balie_agent.commerce.ports import Refund
from balie_agent.commerce.shopify import client, queries
from balie_agent.effects.ports import Doubtful, Refused
from balie_kit.errors import Unavailable
from tests.fakes.shops.shopify import VERSION, checked


async def refund_of(shop, sale, amount="80.00"):
    plan = await shop.plan_refund(await shop.order(str(sale.number)), Decimal(amount))
    return Refund("eff_1", f"#{sale.number}", Decimal(amount), "Broken", plan)


def grants(fake):
    return sum("oauth" in request.url.path for request in fake.requests)


def test_every_query_fits_the_real_schema_and_uses_nothing_deprecated():
    documents = {name: text for name, text in vars(queries).items() if name[0].isupper()}
    assert (client.VERSION, len(documents)) == (VERSION, 7)
    assert {name: errors for name, text in documents.items() if (errors := checked(text)[1])} == {}
    assert checked("{ orders(first: 1) { nodes { totalPrice trackingCode } } }")[1]


async def test_one_token_serves_for_a_day_and_is_renewed_before_it_ends(connect, monkeypatch):
    fake, shop = connect("shopify")
    await asyncio.gather(*(shop.order("1") for _ in range(5)))
    assert grants(fake) == 1
    almost_a_day = time.time() + 86_200
    monkeypatch.setattr(time, "time", lambda: almost_a_day)
    await shop.order("1")
    assert (grants(fake), len(fake.requests)) == (2, 8)


async def test_a_revoked_token_is_replaced_without_losing_the_refund(connect):
    fake, shop = connect("shopify")
    refund = await refund_of(shop, sale := fake.sell())
    fake.tokens.clear()
    await shop.refund(refund)
    assert sale.paid_back == ["80.00"]


async def test_the_token_of_an_older_app_is_used_as_it_is(connect):
    fake, shop = connect("shopify", key=None, secret=None, token="shpat_old\n")
    assert await shop.order(str(fake.sell().number))
    assert grants(fake) == 0


async def test_throttling_is_waited_out_and_is_never_an_unknown_outcome(connect):
    fake, shop = connect("shopify", timeout_seconds=5)
    refund = await refund_of(shop, sale := fake.sell())
    fake.throttled_calls = 1000
    with pytest.raises(Refused, match="throttling"):
        await shop.refund(refund)
    fake.throttled_calls = 1
    await shop.refund(refund)
    assert sale.paid_back == ["80.00"]


async def test_a_repeat_pays_once_and_is_found_after_its_key_has_expired(connect):
    fake, shop = connect("shopify")
    refund = await refund_of(shop, sale := fake.sell())
    assert await shop.find_refund(refund) is None
    id = await shop.refund(refund)
    assert await shop.refund(refund) == id
    fake.forget_keys()
    assert (await shop.find_refund(refund), sale.paid_back) == (id, ["80.00"])
    sale.refunds[0].amount = Decimal(0)  # a refund with no transactions
    with pytest.raises(Doubtful):
        await shop.find_refund(refund)


async def test_a_refund_is_spread_over_the_payments_and_never_passes_them(connect):
    fake, shop = connect("shopify")
    fake.gift_card, sale = Decimal(50), fake.sell()
    refund = await refund_of(shop, sale)
    parts = [(each["gateway"], each["amount"]) for each in refund.plan["transactions"]]
    assert parts == [("gift_card", "50.00"), ("card", "30.00")]
    await shop.refund(refund)
    with pytest.raises(Refused, match=r"Only 320\.00 BRL"):
        await refund_of(shop, sale, "320.01")


async def test_without_the_scope_a_refund_is_refused(connect):
    fake, shop = connect("shopify")
    refund = await refund_of(shop, fake.sell())
    fake.scopes = {"read_orders", "read_customers"}
    with pytest.raises(Refused, match="write_orders"):
        await shop.refund(refund)


async def test_a_name_is_matched_whole_with_or_without_its_prefix(connect):
    fake, shop = connect("shopify")
    fake.prefix = "EN"
    fake.sell(number=1001)
    assert [(await shop.order(typed)).number for typed in ("en1001", "1001")] == ["EN1001"] * 2
    assert await shop.order("100") is None


async def test_withheld_phones_are_an_error_and_not_someone_elses_order(connect):
    fake, shop = connect("shopify")
    fake.gives_phones = False
    with pytest.raises(Unavailable, match="not approved"):
        await shop.order(str(fake.sell().number))
