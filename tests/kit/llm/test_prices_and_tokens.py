import base64
import zlib
from decimal import Decimal

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from balie_kit.llm.port import Usage
from balie_kit.llm.prices import Price, PriceList
from balie_kit.llm.tokens import IMAGE_TOKENS, PDF_PAGE_TOKENS, estimate_input_tokens
from tests.fakes.claude_rules import MODELS
from tests.kit.llm.examples import ask

PRICES = PriceList({})
counts = st.integers(0, 120_000)
usages = st.builds(Usage, counts, counts, counts, counts)


@given(st.sampled_from(sorted(MODELS)), usages)
def test_cost_is_the_published_one_and_within_the_ceiling(model, usage):
    prompt = usage.total - usage.output_tokens
    counted = genai_prices.Usage(**vars(usage) | {"input_tokens": prompt})
    cost = PRICES.cost(model, usage)
    assert cost == genai_prices.calc_price(counted, model).total_price
    assert cost <= PRICES.ceiling(model, prompt, usage.output_tokens)
    assert cost <= PRICES.cost("nobody-priced-this", usage)


def test_cost_is_not_rounded_and_cached_tokens_decide_the_tier():
    assert PRICES.cost("claude-haiku-5-5", Usage(1)) == Decimal("0.0000001")
    assert PRICES.cost("claude-haiku-5-5", Usage(1, cache_read_tokens=100_000)) == Decimal(
        "0.0050005"
    )


def test_an_own_price_wins_and_can_be_zero():
    prices = PriceList({"Qwen3": Price(input=0, output=0), "gpt-4o": Price(input=0.1, output=1)})
    assert prices.knows("qwen3") and not prices.knows("nobody-priced-this")
    assert prices.ceiling("qwen3", 1000, 1000) == 0
    assert prices.cost("gpt-4o", Usage(cache_read_tokens=10**6)) == Decimal("0.1")


@pytest.mark.parametrize("price", [{"input": -1, "output": 1}, {"input": 1}, {"input": "nan"}])
def test_a_price_that_could_undercharge_is_refused(price):
    with pytest.raises(ValidationError):
        Price.model_validate(price)


def attached(kind, data):
    source = {"type": "base64", "data": base64.b64encode(data).decode()}
    return estimate_input_tokens(ask([{"type": kind, "source": source}]))


def test_files_count_by_what_the_model_sees_not_by_their_bytes():
    pages = b"<</Type /Pages>>" + b"<</Type/Page>>" * 3
    packed = b"<</Type/ObjStm/Filter/FlateDecode>>stream\n" + zlib.compress(pages)
    assert attached("image", bytes(10**6)) // IMAGE_TOKENS == 1
    assert attached("document", pages + bytes(10**6)) // PDF_PAGE_TOKENS == 3
    assert attached("document", packed) // PDF_PAGE_TOKENS == 3
    assert attached("document", b"/ObjStm stream\nbroken") // PDF_PAGE_TOKENS == 1


@pytest.mark.parametrize("text", ["1234567890", "😀", "订单", "?!"])
def test_text_that_tokenises_badly_counts_a_token_a_byte(text):
    assert estimate_input_tokens(ask(text * 100)) >= 100 * len(text.encode())
