"""Each kind's set-up and checks, and what is particular to those other than Shopify."""

from decimal import Decimal

import pytest

from balie_agent.checkups.connections import check_shop
from balie_agent.commerce.generic import GenericShop
from balie_agent.commerce.orders import Orders
from balie_agent.commerce.ports import Refund
from balie_agent.config.accounts import Account
from balie_agent.config.shop import ShopSettings
from balie_agent.conversations.identity import Identity
from balie_agent.effects.http import HttpReply
from balie_agent.effects.ports import Refused
from balie_agent.settings import Settings
from balie_agent.wiring.shops import KINDS, build_shop
from balie_cli.checkups.report import PrintedReport
from balie_kit.database import Database
from balie_kit.errors import Misconfigured, Unavailable
from tests.fakes.shops import SHOPS
from tests.fakes.shops.sales import Refunded
from tests.support.serving import serve


def test_every_kind_has_a_stand_in():
    assert KINDS.keys() == SHOPS.keys()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kind": "magento"}, "shop.kind: use one of generic, nuvemshop"),
        ({"kind": "Shopify"}, "`url` is missing"),
        ({"kind": "shopify", "url": "https://admin.shopify.com/store/a"}, "NAME.myshopify.com"),
        ({"kind": "shopify", "url": "https://a.myshopify.com", "key": "k"}, "`secret` is missing"),
        ({"kind": "woocommerce", "url": "http://shop.example"}, "must start with https://"),
        ({"kind": "woocommerce", "url": "https://shop.example"}, "`key` is missing"),
        ({"kind": "nuvemshop", "token": "t"}, "`store_id` is missing"),
    ],
)
def test_a_mistake_in_the_settings_is_named(settings, cause):
    with pytest.raises(Misconfigured, match=cause):
        build_shop(None, ShopSettings(**settings))


@pytest.mark.parametrize(
    ("kind", "settings", "state", "faults", "said"),
    [
        *((kind, {}, {}, 0, "ok") for kind in SHOPS),
        *((kind, {}, {"is_down": True}, 1, "503") for kind in SHOPS),
        ("generic", {"token": "wrong"}, {}, 1, "refuses the token"),
        ("shopify", {"secret": "wrong"}, {}, 1, "invalid_client"),
        ("shopify", {}, {"scopes": {"write_orders"}}, 1, "needs the scope read_customers"),
        ("shopify", {}, {"scopes": {"read_orders", "read_customers"}}, 0, "refunds are refused"),
        ("shopify", {}, {"scopes": {"write_orders", "read_customers"}}, 0, "60 days"),
        ("shopify", {}, {"gives_phones": False}, 1, "not approved to use the phone"),
        ("woocommerce", {"secret": "wrong"}, {}, 1, "`shop.secret`"),
        ("woocommerce", {}, {"may_write": False}, 0, "Read/Write"),
        ("woocommerce", {}, {"has_permalinks": False}, 1, "permalinks"),
        ("nuvemshop", {"token": "wrong"}, {}, 1, "refuses the token"),
        ("nuvemshop", {}, {"is_paid_for": False}, 1, "unpaid"),
        ("nuvemshop", {}, {"scopes": set()}, 1, "read_orders"),
        ("nuvemshop", {}, {"scopes": {"read_orders"}}, 0, "read_customers"),
    ],
)
async def test_doctor_checks_access_and_scopes(capsys, kind, settings, state, faults, said):
    fake, report = SHOPS[kind](), PrintedReport()
    sale = fake.sell()
    vars(fake).update(state)
    with serve(fake) as url:
        await check_shop(report, "default", Account(shop=fake.settings(url) | settings))
    printed = capsys.readouterr().out
    assert (report.faults, said in printed, "wrong" in printed) == (faults, True, False), printed
    assert sale.asked == 0


def test_a_store_in_the_file_does_not_get_the_environments_address(tmp_path):
    (file := tmp_path / "balie.yaml").write_text("shop: {kind: nuvemshop, store_id: 1, token: t}")
    shop = (
        Settings(config=file, shop_url="https://own.example", shop_token="own").load_config().shop
    )
    assert (shop.url, shop.token.get_secret_value()) == (None, "t")


@pytest.mark.parametrize("is_declared", [False, True])
@pytest.mark.parametrize("kind", ["nuvemshop", "shopify", "woocommerce"])
async def test_a_stores_customer_id_counts_only_where_it_is_declared_the_same(
    connect, market, kind, is_declared
):
    fake, shop = connect(kind)
    number, database = (
        fake.number_of(fake.sell(customer_id=7)),
        Database(market[kind][0].database_url),
    )
    orders = Orders(shop, database, kind, Account(shop={"same_customer_ids": is_declared}))
    found = [await orders.own(Identity(id="7"), number), await orders.all_own(Identity(id="7"))]
    await database.close()
    assert list(map(bool, found)) == [is_declared] * 2


class Answers:
    def __init__(self, body):
        self.body = body

    async def send(self, request):
        return HttpReply(200, self.body)


@pytest.mark.parametrize(
    "body",
    [
        None,
        [],
        {},
        {"error": "maintenance"},
        {"id": "r1"},
        {"id": "", "amount": "80.00"},
        {"id": "r1", "amount": "8.00"},
        {"id": "r1", "amount": "NaN"},
        {"id": "r1", "amount": "80.00", "error": "declined"},
        {"id": "r1", "amount": "80.00", "status": "failed"},
    ],
)
async def test_only_an_answer_that_fits_the_contract_confirms_a_refund(body):
    refund, settings = Refund("eff_1", "1", Decimal("80.00"), ""), ShopSettings(url="https://shop")
    with pytest.raises(Unavailable):
        await GenericShop(Answers(body), settings).refund(refund)
    fitting = Answers({"id": 7, "amount": 80, "error": None, "status": "succeeded"})
    assert await GenericShop(fitting, settings).refund(refund) == "7"


async def test_a_list_of_refunds_without_keys_proves_nothing():
    listed = Answers({"items": [{"id": "r1", "amount": "80.00"}]})
    with pytest.raises(Unavailable):
        await GenericShop(listed, ShopSettings(url="https://shop")).find_refund(
            Refund("eff_1", "1", Decimal("80.00"), "")
        )


@pytest.mark.parametrize("kind", ["woocommerce"])
@pytest.mark.parametrize("form", ["({}) {}-{}{}", "0{} {} {} {}", "{}{}{}{}", "+55 {} {}{}{}"])
def test_woocommerce_finds_a_phone_as_it_was_typed_and_past_the_first_page(counter, form):
    phone = counter.phone
    sale = counter.sell(phone=form.format(phone[3:5], phone[5:10], phone[10:12], phone[12:]))
    for _ in range(55):
        counter.sell(phone=f"2196666{phone[-4:]}")
    assert [each["number"] for each in counter.use("list_orders").json["orders"]] == [str(sale.id)]


@pytest.mark.parametrize("kind", ["woocommerce"])
def test_woocommerce_orders_that_a_plugin_numbers(counter, monkeypatch):
    monkeypatch.setattr(counter.shop, "prefix", "WC-")
    sale = counter.sell()
    assert counter.use("lookup_order", order_number=str(sale.id)).is_error
    assert f"order WC-{sale.number}" in counter.refund(sale, "10")["final_answer"]
    assert sale.paid_back == ["10.00"]


async def test_woocommerce_refuses_with_a_500_where_the_gateway_cannot_refund(connect):
    fake, shop = connect("woocommerce")
    sale = fake.sell(paid_by_hand=True)
    with pytest.raises(Refused, match="does not support automatic refunds"):
        await shop.refund(Refund("eff_1", "", Decimal(80), "", {"order_id": sale.id}))
    assert sale.refunds == []


async def test_nuvemshop_waits_for_its_rate_limit_and_tracks_in_the_older_form(connect):
    fake, shop = connect("nuvemshop")
    fake.throttled_calls, fake.aggregates, sale = 2, False, fake.sell()
    [shipment] = await shop.shipments(await shop.order(str(sale.number)))
    assert shipment["tracking_code"] == sale.tracking_code


async def test_nuvemshop_states_no_refunded_amount_that_it_does_not_know(connect):
    fake, shop = connect("nuvemshop")
    sale = fake.sell(refunds=[Refunded(Decimal(5))])
    shown = (await shop.order(str(sale.number))).shown()
    assert ("refunded" in shown, shown["payment_status"]) == (False, "partially_refunded")


async def test_nuvemshop_tells_a_wrong_store_from_an_empty_search(connect):
    assert await connect("nuvemshop")[1].order("1") is None
    with pytest.raises(Unavailable, match="404"):
        await connect("nuvemshop", store_id="1")[1].order("1")
