"""What holds for every provider, over real HTTP."""

import socket

import pytest

from balie_kit.checking import Evidence, judge_request, read_verdict
from balie_kit.checking.citations import passage_block, read_draft
from balie_kit.llm.port import ModelError
from balie_kit.llm.tokens import estimate_input_tokens
from tests.fakes.brains import call, cite, fail, hang, raw, reject, say, script, stop
from tests.kit.llm.examples import RETURNS, SEARCH, SHIPPING, answered, ask

pytestmark = pytest.mark.parametrize("provider", ["claude", "openai"])


async def failure(model, timeout=10):
    with pytest.raises(ModelError) as caught:
        await model.complete(ask("a private question"), timeout)
    assert "private" not in str(caught.value)
    return caught.value


async def test_a_tool_loop_ends_in_a_cited_answer(model, fake):
    fake.brain = script(
        call("search_knowledge", query="devolução"),
        lambda request: say("Claro. ") + cite(request.passages[1], "São 7 dias."),
    )
    options = {"tools": [SEARCH], "cached_blocks": [passage_block(SHIPPING)]}
    first = await model.complete(ask("Prazo?", **options), 10)
    assert (first.stop_reason, first.content[-1]["input"]) == ("tool_use", {"query": "devolução"})

    request = ask("Prazo?", *answered(first, [passage_block(RETURNS)]), **options)
    second = await model.complete(request, 10)
    draft = read_draft(second.content, [SHIPPING, RETURNS])
    assert (draft.text, draft.cited, draft.problems) == ("Claro. São 7 dias.", [RETURNS], [])
    assert second.stop_reason == "end_turn"
    assert 0 < second.usage.total - second.usage.output_tokens <= estimate_input_tokens(request)


async def test_tools_can_be_forbidden_after_parallel_calls_that_failed(model, fake):
    fake.brain = say("Ok.") + call("search_knowledge", query="a") + call("other")
    first = await model.complete(ask("Oi", tools=[SEARCH]), 10)
    turns = answered(first, "No such tool.", is_error=True)
    last = await model.complete(ask("Oi", *turns, tools=[SEARCH], tool_choice="none"), 10)
    assert last.stop_reason == "end_turn"
    assert [(r.name, r.text, r.is_error) for r in fake.requests[1].last_results] == [
        ("search_knowledge", "No such tool.", True),
        ("other", "No such tool.", True),
    ]


@pytest.mark.parametrize("reason", ["end_turn", "max_tokens", "refusal"])
async def test_an_empty_answer_keeps_its_stop_reason(model, fake, reason):
    fake.brain = stop(reason)
    response = await model.complete(ask(), 10)
    assert (response.content, response.stop_reason) == ([], reason)


async def test_the_judge_works_on_either_provider(model, fake):
    asked = [{"role": "user", "content": "Prazo?"}]
    request = judge_request("São 7 dias.", Evidence([RETURNS]), [], asked)
    assert read_verdict(await model.complete(request, 10)).supported
    fake.judge = reject
    assert not read_verdict(await model.complete(request, 10)).supported
    assert (fake.requests, fake.judge_requests[0].judged_reply) == ([], "São 7 dias.")


async def test_a_status_says_whether_to_retry_and_what_to_charge(model, fake):
    expected = {
        400: (False, False),
        404: (False, False),
        429: (True, False),
        500: (True, False),
        503: (True, False),
        504: (True, False),
        529: (True, False),
    }
    for status, outcome in expected.items():
        fake.brain = fail(status)
        error = await failure(model)
        assert (error.retryable, error.maybe_billed) == outcome, status
    assert len(fake.requests) == len(expected), "each call is one attempt"


async def test_retry_after_is_passed_on_when_it_is_a_time(model, fake):
    for header, seconds in ((7, 7), ("soon", None), ("nan", None), (-1, None)):
        fake.brain = fail(429, retry_after=header)
        assert (await failure(model)).retry_after == seconds


async def test_a_spent_account_is_not_retried(model, fake, provider):
    code = "enforced_spend_limit_reached" if provider == "claude" else "insufficient_quota"
    fake.brain = fail(429, error_code=code)
    assert not (await failure(model)).retryable


async def test_a_wrong_key_is_named_as_the_cause_but_not_shown(connect):
    error = await failure(connect(key="private-key"))
    assert "check the API key" in str(error)
    assert not error.retryable


async def test_a_time_out_may_have_been_billed(model, fake):
    fake.brain = hang()
    error = await failure(model, timeout=0.4)
    assert error.retryable and error.maybe_billed


async def test_a_server_that_is_down_bills_nothing(connect):
    with socket.socket() as unlistened:
        unlistened.bind(("127.0.0.1", 0))
        error = await failure(connect(url=f"http://127.0.0.1:{unlistened.getsockname()[1]}"))
    assert error.retryable and not error.maybe_billed


async def test_a_response_that_is_no_message_is_a_model_error(model, fake):
    for body in (b"<html>proxy</html>", b"\xff", [], {"choices": [], "content": 1, "usage": {}}):
        fake.brain = raw(body)
        assert (await failure(model)).maybe_billed
