"""What the API really says gets its code, also where a sentence is put together from parts."""

import asyncio
from decimal import Decimal
from http import HTTPStatus

import httpx
import pytest
from pydantic import ValidationError

from balie_agent.adapters.calls import calling
from balie_agent.channels.whatsapp.refusals import refusal_for
from balie_agent.checkups.report import Report
from balie_agent.effects import sender
from balie_cli import keys
from balie_contracts.causes import cause_of
from balie_contracts.conversations import Note
from balie_contracts.documents import DocumentRequest, NewWording, SiteRequest
from balie_contracts.reports import GapAnswer
from balie_contracts.runs import Step
from balie_contracts.staff import LinkRequest
from balie_kit import clock
from balie_kit.errors import BalieError, Invalid, Unavailable
from balie_kit.llm import failures
from balie_kit.web.field_errors import field_errors
from balie_rag.ingestion.readers import Limits
from balie_rag.ingestion.readers.formats import read
from balie_rag.ingestion.readers.source import Source

GAP = {"run_ids": ["run_1"], "agent": "support", "title": "Wrapping", "text": "Yes."}


def codes(text):
    """From the outside in. A part that has no code ends the list as None."""
    found, cause = [], cause_of(text)
    while hasattr(cause, "code"):
        found.append(cause.code)
        if (cause := cause.params.get("cause")) is None:
            return found
    return [*found, None]


def complaints(model, **fields):
    with pytest.raises(ValidationError) as refusal:
        model(**fields)
    return [(each.field, each.code, each.params) for each in field_errors(refusal.value.errors())]


def test_every_refusal_by_whatsapp_is_coded_to_its_core():
    for number in [*range(400), 80007, *range(130_400, 133_100)]:
        assert None not in codes(refusal_for(number).reason), number
    told = f"A message did not reach a customer. {refusal_for(131026).reason} Meta adds: Hm. No."
    assert codes(told) == [
        "whatsapp_details",
        "delivery_failed",
        "whatsapp_refused",
        "whatsapp_customer_unreachable",
    ]


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.exe", b"MZ", ["file_type"]),
        ("README", b"MZ", ["file_type"]),
        ("a.pdf", b"hello", ["file_damaged"]),
        ("a.txt", bytes(range(256)) * 4, ["file_binary"]),
        ("a.csv", b'question,answer\n"Why?,Because\n', ["in_row", "table_open_quote"]),
        ("a.jsonl", b'{"text": "a"}\n{"text"', ["in_line", "json_invalid"]),
        ("a.md", b"---\naudience: vips\n---\nHello", ["audience_unknown"]),
    ],
)
def test_a_file_that_cannot_be_read_has_a_code(name, data, expected):
    with pytest.raises(BalieError) as refusal:
        read(Source(name, data, Limits(), None, None))
    assert codes(f"{name}: {refusal.value}") == ["in_source", *expected]


@pytest.mark.parametrize(
    ("error", "said", "code"),
    [
        (TimeoutError(), "WhatsApp did not answer.", "service_silent"),
        (httpx.ConnectError("refused"), "WhatsApp could not be reached.", "service_unreachable"),
    ],
)
def test_a_failed_call_is_not_named_after_its_exception(error, said, code):
    async def call():
        async with calling("WhatsApp", 1):
            raise error

    with pytest.raises(BalieError) as failure:
        asyncio.run(call())
    assert (str(failure.value), codes(said)) == (said, [code])


def test_a_failed_model_call_has_a_code_in_its_step():
    def code(error):
        paid = {"tokens": 0, "cost_usd": 0, "created_at": clock.now()}
        step = Step(position=1, kind="error", data={"message": str(error)}, **paid)
        return step.model_dump()["cause"]["code"]

    assert code(failures.no_answer("qwen3:8b", TimeoutError(), sent=True)) == "model_silent"
    assert code(failures.no_answer("claude", OSError(), sent=False)) == "model_unreachable"
    assert {code(failures.status_error("claude", each, {})) for each in (401, 529)} == {
        "model_failed"
    }


def test_a_failed_check_has_codes_for_its_subject_fault_and_fix():
    report = Report()
    with report.checking("Shop", "Check `shop`; docs/shops.md has the steps."):
        raise Unavailable("The business's system did not answer.")
    [finding] = report.findings
    assert finding.model_dump()["subject_cause"]["code"] == "subject_shop"
    assert codes(finding.text) == ["check_shop_down", "shop_silent"]


def test_an_effect_that_fails_oddly_has_a_code():
    assert codes(sender.cause_of(TimeoutError())) == ["shop_silent"]
    assert codes(sender.cause_of(KeyError("secret"))) == ["internal_failure"]


def test_numbers_are_numbers_and_names_are_left_as_they_are():
    limit = cause_of(f"It is over the automatic limit of {Decimal('1250.5'):,.2f} an order.")
    assert limit.params == {"limit": 1250.5}
    name = "{cause} (\\d+) 12"
    assert cause_of(f"{name} has this conversation. Take it over first.").params == {"name": name}
    private = "http://a.test/x: a.test is a private address, and fetching those is not allowed"
    private += " (knowledge.allow_private_urls)."
    assert cause_of(private).params["cause"].params == {"host": "a.test"}


@pytest.mark.parametrize("text", [None, "", "Hello.", "Note: call back", "a: " * 1300, "x" * 10**6])
def test_other_text_has_no_code(text):
    assert cause_of(text) is None


def test_a_wrong_field_is_named_with_its_limit():
    assert complaints(LinkRequest, name="x" * 81, valid_minutes=0, role="boss") == [
        ("name", "field_too_long", {"limit": 80}),
        ("role", "field_invalid", {}),
        ("valid_minutes", "field_below_minimum", {"limit": 1}),
    ]
    assert complaints(SiteRequest, max_pages=1.5) == [
        ("url", "field_required", {}),
        ("max_pages", "field_not_whole", {}),
    ]


@pytest.mark.parametrize("blank", ["   ", "\t\n", "\u00a0", "\u200b", "\ufeff \u2003", "\u3164"])
def test_what_shows_as_nothing_is_no_title_name_or_text(blank):
    for model, others, field in [
        (DocumentRequest, {"text": "Yes."}, "title"),
        (GapAnswer, GAP, "title"),
        (GapAnswer, GAP, "text"),
        (LinkRequest, {}, "name"),
        (NewWording, {}, "text"),
        (Note, {}, "text"),
    ]:
        assert complaints(model, **others | {field: blank}) == [(field, "field_blank", {})]


@pytest.mark.parametrize("title", ["", "👍", "?", "退货", " é "])
def test_any_visible_title_is_kept_and_so_is_none(title):
    assert DocumentRequest(title=title, text="Yes.").title == title


def test_a_problem_carries_its_code_beside_the_fields_that_it_always_had(open_desk):
    desk = open_desk(model=False)
    assert desk.post("/v1/staff/links", json={"name": "x" * 81}).json() == {
        "type": "urn:balie:invalid",
        "title": HTTPStatus(422).phrase,
        "status": 422,
        "detail": "body.name: String should have at most 80 characters",
        "code": "invalid_fields",
        "params": {},
        "errors": [{"field": "name", "code": "field_too_long", "params": {"limit": 80}}],
    }
    missing = desk.get("/v1/knowledge/default/document", params={"id": "nope"}).json()
    assert (missing["code"], missing["params"]["id"]) == ("document_missing", "nope")


def test_a_key_cannot_be_named_with_spaces():
    with pytest.raises(Invalid, match="blank"):
        keys.create("  ")
