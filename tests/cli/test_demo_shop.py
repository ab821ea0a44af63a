import asyncio
import json
import re
from collections import Counter
from datetime import datetime
from pathlib import Path

import httpx
import pytest
import yaml

import balie_cli.demo
import balie_evals
from balie_cli.demo.shop import DEMO_CUSTOMERS, create_shop
from balie_kit import clock
from balie_kit.errors import Misconfigured

KNOWLEDGE = Path(balie_cli.demo.__file__).parent / "knowledge"
GOLDEN = Path(balie_evals.__file__).parent / "golden" / "demo.jsonl"


def open_shop(**options):
    return httpx.AsyncClient(
        transport=httpx.ASGITransport(create_shop("secret", **options)),
        base_url="http://shop.example",
        headers={"Authorization": "Bearer secret"},
    )


@pytest.fixture
def shop():
    return open_shop()


async def read(shop, path, **params):
    return (await shop.get(path, params=params)).raise_for_status().json()


def refund(shop, amount, key=None, number="ORD-1042"):
    return shop.post(
        f"/orders/{number}/refunds",
        json={"amount": amount, "reason": "Chegou trincada"},
        headers={"Idempotency-Key": key} if key else {},
    )


async def test_every_route_needs_the_token(shop):
    for path, methods in (await read(shop, "/openapi.json"))["paths"].items():
        for method in methods:
            for header in (b"", b"Bearer other", "Bearer sécret".encode()):
                answer = await shop.request(method, path, headers={b"Authorization": header})
                assert answer.status_code == 401


async def test_an_order_is_found_in_any_case_and_dated_from_today(shop):
    order = await read(shop, "/orders/ord-1042")
    delivered = datetime.fromisoformat(order.pop("delivered_at"))
    assert (clock.now() - delivered).days == 3
    assert datetime.fromisoformat(order.pop("created_at")) < delivered
    assert order == {
        "number": "ORD-1042",
        "status": "delivered",
        "customer_phone": "+5511955550101",
        "customer_email": "conceicao@example.com",
        "total": "89.90",
        "refunded": "0.00",
        "currency": "BRL",
        "items": [{"name": "Prensa francesa 600 ml", "quantity": 1, "price": "89.90"}],
    }
    assert (await shop.get("/orders/ORD-9999")).status_code == 404


async def test_the_seed_has_the_awkward_orders(shop):
    assert (await read(shop, "/orders/ORD-1033"))["refunded"] == "39.90"
    assert len((await shop.get("/orders/ORD-1030")).content) > 4096
    old = datetime.fromisoformat((await read(shop, "/orders/ORD-1001"))["delivered_at"])
    assert (clock.now() - old).days == 90


async def test_each_customer_has_own_orders_newest_first(shop):
    for customer in DEMO_CUSTOMERS:
        orders = (await read(shop, "/orders", email=customer.email.upper()))["items"]
        assert {order["customer_phone"] for order in orders} == {customer.phone}
        dates = [order["created_at"] for order in orders]
        assert dates == sorted(dates, reverse=True)


async def test_a_phone_matches_by_its_exact_digits(shop):
    expected = {"+5531985550102": 2, "5531985550102": 2, "553185550102": 0, "": 0, "null": 0}
    for phone, count in expected.items():
        assert len((await read(shop, "/orders", phone=phone))["items"]) == count
    assert (await shop.get("/orders")).status_code == 422


async def test_only_shipped_orders_have_tracking_and_an_invoice(shop):
    for number, status in {"ORD-1048": "in_transit", "ORD-1042": "delivered"}.items():
        shipment = await read(shop, f"/orders/{number}/shipment")
        assert shipment["status"] == status
        assert datetime.fromisoformat(shipment["events"][-1]["at"]) < clock.now()
    invoice = await read(shop, "/orders/ORD-1042/invoice")
    assert (invoice["total"], invoice["customer_phone"]) == ("89.90", "+5511955550101")
    for part in ("shipment", "invoice"):
        assert (await shop.get(f"/orders/ORD-1051/{part}")).status_code == 404


async def test_a_refund_is_positive_and_within_what_is_left(shop):
    for amount in ("0", "-5.00", "89.91", "1.001", "NaN", "1e999999", "dez", None):
        assert (await refund(shop, amount)).status_code == 422
    first = await refund(shop, "50")
    assert (first.status_code, first.json()["amount"]) == (201, "50.00")
    racing = await asyncio.gather(*(refund(shop, "39.90") for _ in range(5)))
    assert Counter(answer.status_code for answer in racing) == {201: 1, 422: 4}
    assert (await read(shop, "/orders/ORD-1042"))["refunded"] == "89.90"


@pytest.mark.parametrize(("honours_keys", "refunds"), [(True, 1), (False, 2)])
async def test_refunds_and_their_keys_survive_a_restart(tmp_path, honours_keys, refunds):
    options = {"state_file": tmp_path / "new" / "shop.json", "honours_keys": honours_keys}
    first = await refund(open_shop(**options), "10.00", "key")
    shop = open_shop(**options)
    second = await refund(shop, "10.00", "key", number="ord-1042")
    assert (first.status_code, second.status_code) == (201, 201)
    assert (first.json() == second.json()) == honours_keys
    assert len((await read(shop, "/orders/ORD-1042/refunds"))["items"]) == refunds


async def test_a_key_belongs_to_one_accepted_request(shop):
    assert (await refund(shop, "500.00", "key")).status_code == 422
    assert (await refund(shop, "10.00", "key")).status_code == 201
    assert (await refund(shop, "11.00", "key")).status_code == 422
    assert (await refund(shop, "10.00", "key", number="ORD-1041")).status_code == 422


@pytest.mark.parametrize("content", [b"", b'{"refunds": [', b"\xff\xfe", b"[]"])
def test_a_damaged_state_file_is_named_and_kept(tmp_path, content):
    state_file = tmp_path / "shop.json"
    state_file.write_bytes(content)
    with pytest.raises(Misconfigured, match=r"shop\.json"):
        create_shop("secret", state_file)
    assert state_file.read_bytes() == content


async def test_cancelling_and_replacing_depend_on_the_status(shop):
    for number in ("ORD-1050", "ORD-1051"):
        assert (await shop.post(f"/orders/{number}/cancel")).json()["status"] == "cancelled"
    for number in ("ORD-1050", "ORD-1048", "ORD-1042"):
        assert (await shop.post(f"/orders/{number}/cancel", json={})).status_code == 409
    for number, status in {"ORD-1042": 201, "ORD-1048": 409, "ORD-9999": 404}.items():
        answer = await shop.post(f"/orders/{number}/replacements", json={"reason": "Quebrou"})
        assert answer.status_code == status


async def test_a_slot_is_booked_once(shop):
    slot, *others = (await read(shop, "/appointments/slots"))["items"]
    assert datetime.fromisoformat(slot["starts_at"]) > clock.now()
    booked = await shop.post("/appointments", json={"slot": slot["id"], "name": "Zoë"})
    assert (booked.status_code, booked.json()["starts_at"]) == (201, slot["starts_at"])
    assert (await read(shop, "/appointments/slots"))["items"] == others
    assert (await shop.post("/appointments", json={"slot": slot["id"]})).status_code == 409


@pytest.fixture(scope="module")
def pages():
    """Front matter and text by document id."""
    found = {}
    for path in KNOWLEDGE.rglob("*.md"):
        _, front, text = path.read_text(encoding="utf-8").split("---\n", 2)
        found[path.relative_to(KNOWLEDGE).as_posix()] = {**yaml.safe_load(front), "text": text}
    return found


@pytest.fixture(scope="module")
def golden():
    return [json.loads(line) for line in GOLDEN.read_text(encoding="utf-8").splitlines()]


def test_pages_carry_their_front_matter(pages):
    for id, page in pages.items():
        assert page.keys() >= {"title", "category", "updated"}
        assert id.startswith(f"{page['lang']}/")
        assert page["url"].startswith("https://casa-aurora.example/")
    assert len({page["url"] for page in pages.values()}) == len(pages)
    assert [id for id in pages if "audience" in pages[id]] == ["pt/interno-excecoes.md"]


def test_translations_state_the_same_figures(pages, golden):
    def figures(id):
        return [int(n) for n in re.findall(r"\d+", pages[id]["text"]) if int(n)]

    families = {tuple(q["document_ids"]) for q in golden if len(q["document_ids"]) > 1}
    assert len(families) == 6
    for original, *translations in families:
        for translation in translations:
            assert sorted(figures(translation)) == sorted(figures(original)), translation


def test_golden_answers_occur_in_public_pages(pages, golden):
    for question in golden:
        assert question["answerable"] == bool(question["document_ids"])
        for id, answer in zip(question["document_ids"], question["answers"], strict=True):
            assert answer in pages[id]["text"], question["id"]
            assert "audience" not in pages[id]


def test_the_golden_set_is_balanced(golden):
    assert len({q["id"] for q in golden}) == len({q["question"] for q in golden}) == 100
    assert sum(not q["answerable"] for q in golden) == 33
    assert Counter(q["split"] for q in golden) == {"calibrate": 50, "test": 50}
    assert len({(q["split"], q["lang"], q["answerable"]) for q in golden}) == 2 * 4 * 2
