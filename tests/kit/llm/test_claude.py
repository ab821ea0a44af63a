import copy
import json
import os

import pytest

from balie_kit.checking import Evidence, judge_request, read_verdict
from balie_kit.checking.citations import passage_block, read_draft
from balie_kit.llm.claude import Claude
from balie_kit.llm.port import ModelError
from balie_kit.llm.providers import CLAUDE_JUDGE
from balie_kit.llm.tokens import estimate_input_tokens
from tests.fakes.brains import call, cite_first_passage, reject, script
from tests.fakes.claude_rules import MODELS
from tests.kit.llm.examples import RETURNS, SEARCH, SHIPPING, answered, ask

POLICY = "Always search the help pages first, and answer only from them. " * 80


@pytest.fixture
def connect_live(connect):
    """The real API when its key is given, else the stand-in."""
    key = os.environ.get("BALIE_TEST_ANTHROPIC_API_KEY")
    return lambda name: connect(name, key, None) if key else connect(name)


async def test_a_second_call_replays_thinking_reads_the_cache_and_cites(connect_live, fake):
    fake.brain = script(call("search_knowledge", query="devolver"), cite_first_passage)
    model, question = connect_live("claude-sonnet-5-6"), "Qual o prazo para devolver?"
    first = await model.complete(ask(question, system=POLICY, tools=[SEARCH]), 60)
    stored = json.loads(json.dumps(answered(first, [passage_block(RETURNS)])))
    request = ask(question, *stored, system=POLICY, tools=[SEARCH], tool_choice="none")
    second = await model.complete(request, 60)
    assert read_draft(second.content, [RETURNS]).cited == [RETURNS]
    assert second.usage.cache_read_tokens > 500
    assert second.usage.total - second.usage.output_tokens <= estimate_input_tokens(request)


async def test_the_default_judge_rejects_an_invented_promise(connect_live, fake):
    fake.judge = reject
    asked = [{"role": "user", "content": "E a coleta?"}]
    request = judge_request("Buscamos de graça na sua casa.", Evidence([RETURNS]), [], asked)
    assert not read_verdict(await connect_live(CLAUDE_JUDGE).complete(request, 60)).supported


async def test_all_that_customers_share_is_cached_and_nothing_of_theirs(model, fake):
    shared = {"system": POLICY, "tools": [SEARCH], "cached_blocks": [passage_block(SHIPPING)]}
    untouched = copy.deepcopy(shared)
    ana = await model.complete(ask("Sou a Ana", **shared), 10)
    bram = await model.complete(ask([{"type": "text", "text": "Ik ben Bram"}], **shared), 10)
    assert ana.usage.cache_write_tokens == bram.usage.cache_read_tokens > 0
    assert bram.usage.cache_write_tokens == 0
    sent = [json.dumps(request.body).rpartition("cache_control")[0] for request in fake.requests]
    assert sent[0] == sent[1]
    assert "19,90" in sent[0]
    assert shared == untouched


async def test_effort_is_low_wherever_a_model_takes_it(connect, fake):
    for name, traits in MODELS.items():
        await connect(name).complete(ask(system=""), 10)
        expected = {"effort": "low"} if traits.takes_effort else None
        assert fake.requests[-1].body.get("output_config") == expected


async def test_a_refused_request_names_the_field_but_quotes_no_prompt(model):
    with pytest.raises(ModelError, match=r"HTTP 400 \(invalid_request_error, messages\.0[,)]"):
        await model.complete(ask(""), 10)


async def test_no_other_credential_is_sent_beside_the_key(server, fake, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "another")
    model = Claude("claude-sonnet-5-6", "key", server.url)
    assert (await model.complete(ask(), 10)).stop_reason == "end_turn"
    await model.close()
