"""The model is an untrusted client of its tools."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balie_agent.agent.calls import as_json
from balie_agent.conversations import phones
from balie_agent.tools.paging import MAX_RESULT_BYTES, split
from balie_kit.errors import Invalid
from tests.fakes.brains import call
from tests.support.desk import JOAO


def test_a_customer_reaches_only_their_own_orders(open_desk):
    desk = open_desk()
    for tool in ("lookup_order", "check_shipment_status"):
        own, foreign, missing, sneaky = desk.use(
            *(
                call(tool, order_number=number)
                for number in ("ORD-1042", "ORD-1040", "ORD-9", "ORD-1042/../ORD-1040")
            )
        )
        assert (own.is_error, own.json["number"]) == (False, "ORD-1042")
        assert "5511955550101" not in own.text
        assert foreign.is_error
        assert foreign.text == missing.text == sneaky.text
    assert not any("ORD-1040/" in seen.path for seen in desk.shop.requests)


def test_a_missing_identifier_matches_nothing(open_desk):
    desk = open_desk()
    phoneless = call("lookup_order", order_number="ORD-1036")
    for customer in (None, {"id": "7"}, {"phone": "", "email": ""}, {"email": "x@example.com"}):
        assert desk.use(phoneless, customer=customer)[0].is_error
    assert not desk.use(phoneless, customer={"email": "Alex@Example.com"})[0].is_error


def test_a_list_is_filtered_even_if_the_shop_ignores_the_query(open_desk):
    desk = open_desk()

    async def list_someone_else(seen):
        if "email" in seen.query:
            seen.query = "email=conceicao@example.com"

    desk.shop.on_request = list_someone_else
    [listed] = desk.use(call("list_orders"), customer=JOAO | {"email": "joao@example.com"})
    assert [order["number"] for order in listed.json["orders"]] == ["ORD-1050", "ORD-1040"]


@pytest.mark.parametrize(
    ("verified", "record", "same"),
    [
        ("553185550102", "+55 (31) 98555-0102", True),
        ("5531985550102", "553185550102", True),
        ("553185550102", "(31) 98555-0102", True),
        ("5555985550102", "(55) 98555-0102", True),  # the area code 55
        ("551133334444", "(11) 3333-4444", True),
        ("551133334444", "+5511933334444", False),  # a landline gains no 9
        ("5215555550103", "+52 55 5555 0103", True),
        ("5491155550105", "+54 11 5555-0105", True),
        ("31655550104", "0031 (0)6 5555 0104", True),
        ("31655550104", "31655550104", True),
        ("5511955550101", "955550101", False),
        ("5511955550101", "", False),
        (None, None, False),
    ],
)
def test_phones_match_as_shops_write_them(verified, record, same):
    assert phones.is_same(verified, record, "BR") == same


@pytest.mark.parametrize(
    ("verified", "record", "country"),
    [
        ("14155552671", "1 (415) 555-2671", "US"),
        ("5491123456789", "011 15-2345-6789", "AR"),
        ("5511987654321", "+55 (011) 98765-4321", None),
        ("5511987654321", "0 21 11 98765-4321", "BR"),
        ("5511987654321", "011 8765-4321", "BR"),
        ("31612345678", "+31 06 12345678", "BR"),
        ("4915123456789", "+49 0151 23456789", None),
    ],
)
def test_a_trunk_or_carrier_prefix_does_not_count(verified, record, country):
    assert phones.is_same(verified, record, country)


@pytest.mark.parametrize(
    ("written", "country", "number"),
    [
        ("(51) 98555-0102", "BR", "5551985550102"),
        ("5551985550102", None, "5551985550102"),
        ("+51 985 550 102", None, "51985550102"),
        ("(51) 98555-0102", None, None),
        ("51985550102", None, None),
        ("95555-0101", "BR", None),
    ],
)
def test_a_message_is_never_sent_to_a_guessed_country(written, country, number):
    if number:
        assert phones.recipient(written, country, "phone") == number
    else:
        with pytest.raises(Invalid, match="needs its country code"):
            phones.recipient(written, country, "phone")


def test_mistakes_go_back_as_errors_and_are_counted(open_desk, capsys):
    desk = open_desk(agent={"tool_roles": {"list_orders": ["customer", "support"]}})
    desk.shop.edit = lambda order: order | {"total": "lots"}
    results = desk.use(
        call("drop_tables"),
        call("lookup_order", order_number="ORD-1042", phone="+5531985550102"),
        call("list_orders"),
        call("lookup_order", order_number="ORD-1042"),
    )
    assert all(result.is_error for result in results)
    logged = [
        json.loads(line) for line in capsys.readouterr().err.splitlines() if "tool_call" in line
    ]
    assert [(line["tool"], line["result"]) for line in logged] == [
        ("unknown", "unknown_tool"),
        ("lookup_order", "bad_arguments"),
        ("list_orders", "forbidden"),
        ("lookup_order", "error"),
    ]
    assert all(line["run_id"] and line["conversation_id"] for line in logged)
    assert 'result="forbidden",tool="list_orders"' in desk.get("/metrics").text
    desk.shop.edit = None
    assert not desk.use(call("list_orders"), headers=desk.key_for("support"))[0].is_error


def test_an_identical_call_is_not_run_again(open_desk):
    desk = open_desk()
    lookup = call("lookup_order", order_number="ORD-1042")
    first, second = desk.use(lookup, lookup)
    assert ("repeated" in first.json, second.json["repeated"]) == (False, True)
    assert len(desk.shop.requests) == 1


def test_independent_reads_run_together(open_desk):
    desk = open_desk()

    async def answer_only_when_all_have_come(seen):
        while len(desk.shop.requests) < 3:
            await asyncio.sleep(0.01)

    desk.shop.on_request = answer_only_when_all_have_come
    numbers = ["ORD-1042", "ORD-1041", "ORD-1039"]
    results = desk.use(*(call("lookup_order", order_number=number) for number in numbers))
    assert [result.json["number"] for result in results] == numbers


def test_a_large_result_is_paged_within_its_conversation(open_desk):
    desk = open_desk()
    [large] = desk.use(call("lookup_order", order_number="ORD-1030"))
    [run], first = desk.items("/v1/runs"), large.json
    reads = [call("read_data", token=first["token"], page=n + 1) for n in range(1, first["pages"])]
    rest = desk.use(*reads, after=run)
    assert all(len(result.text.encode()) <= MAX_RESULT_BYTES for result in [large, *rest])
    whole = json.loads("".join(result.json["text"] for result in [large, *rest]))
    assert len(whole["items"]) == 48
    assert desk.use(reads[0])[0].is_error


@given(st.lists(st.sampled_from(['"', "\\", "é", "😀", "\n", ',"', "a" * 900]), max_size=12))
def test_pages_fit_and_lose_nothing(pieces):
    text = "".join(pieces) * 400
    pages = split(text[:30_000])
    assert "".join(pages) == text[:30_000]
    assert all(len(as_json(page).encode()) <= MAX_RESULT_BYTES - 256 for page in pages)
