import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balie_kit.checking.citations import passage_block, read_draft
from balie_kit.llm.chat_reply import MALFORMED_ARGUMENTS, UNNAMED_TOOL, read_completion
from balie_kit.llm.chat_request import Chat
from balie_kit.llm.port import ModelError
from tests.fakes.brains import fail, say
from tests.kit.llm.examples import RETURNS, SEARCH, SHIPPING, answered, ask

WITH_PASSAGES = ask([passage_block(SHIPPING), passage_block(RETURNS)], tools=[SEARCH])


@pytest.fixture
def provider():
    return "openai"


def read(message, request=WITH_PASSAGES, finish_reason="stop", **completion):
    choices = [{"message": message, "finish_reason": finish_reason}]
    return read_completion({"choices": choices, **completion}, request, Chat(request))


def calling(arguments, call_id="a", name="search_knowledge"):
    return {"id": call_id, "function": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
async def test_the_address_may_be_written_as_any_server_prints_it(connect, server, fake, ending):
    await connect(url=server.url + ending).complete(ask(), 10)
    assert fake.requests[0].body["temperature"] == 0.1


async def test_an_image_becomes_a_note_and_turns_of_one_side_are_merged(model, fake):
    image = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
    await model.complete(ask([image], {"role": "user", "content": "Quebrou"}), 10)
    assert fake.requests[0].text.endswith("image, which you cannot see.)\n\nQuebrou")


@pytest.mark.parametrize(
    ("written", "text", "cited"),
    [
        ("São 7 dias [2].", "São 7 dias.", [RETURNS]),
        ("Ambos. [2][1]", "Ambos.", [RETURNS, SHIPPING]),
        ("Frete [1, 2] e troca.", "Frete e troca.", [SHIPPING, RETURNS]),
        ("[2] São 7 dias.", "São 7 dias.", [RETURNS]),
        ("Um [1]\n[2]\nDois", "Um\nDois", [SHIPPING, RETURNS]),
        ("Veja [1](https://a.example) [2027]", "Veja [1](https://a.example) [2027]", []),
        ("<think>talvez [1]</think>\nOi", "Oi", []),
        ("<think>cut off", "", []),
    ],
)
def test_marks_become_citations(written, text, cited):
    draft = read_draft(read({"content": written}).content, [SHIPPING, RETURNS])
    assert (draft.text, draft.cited, draft.problems) == (text, cited, [])


@pytest.mark.parametrize("mark", ["[0]", "[3]"])
def test_an_invented_mark_fails_the_check(mark):
    assert read_draft(read({"content": f"Sim {mark}"}).content, [SHIPPING, RETURNS]).problems


@pytest.mark.parametrize("arguments", ['{"query": ', "[1]", "7", '{"a": NaN}', '{"a": "\\ud83d"}'])
def test_bad_arguments_become_an_input_that_no_tool_accepts(arguments):
    response = read({"tool_calls": [calling(arguments)]})
    assert (response.stop_reason, list(response.content[0]["input"])) == (
        "tool_use",
        [MALFORMED_ARGUMENTS],
    )


@pytest.mark.parametrize(
    "message",
    [
        {"tool_calls": [calling({"query": "a"})]},
        {"tool_calls": [calling(json.dumps('{"query": "a"}'))]},
        {"content": '<tool_call>[{"name": "search_knowledge", "arguments": {"query": "a"}}]'},
        {"content": '```json\n{"name": "search_knowledge", "parameters": {"query": "a"}}\n```'},
        {"content": '[{"arguments": {"query": "a"}, "name": "search_knowledge"}]'},
        {"content": '<|tool_call|>[{"arguments": {"query": "a"}, "name": "search_knowledge"}] Ok.'},
    ],
)
def test_a_call_is_understood_in_the_forms_that_small_models_use(message):
    [block] = read(message).content
    assert (block["name"], block["input"]) == ("search_knowledge", {"query": "a"})


def test_json_after_words_is_a_call_only_if_it_names_a_tool():
    called = read({"content": 'Vou ver. {"name": "search_knowledge", "arguments": {}}'}).content
    assert [block.get("text") or block["name"] for block in called] == ["Vou ver.", SEARCH.name]
    example = 'Envie {"name": "Ana"} para a API.'
    assert read({"content": example}).content == [{"type": "text", "text": example}]


def test_a_broken_or_forbidden_call_never_reaches_the_text():
    message = {"content": "Ok <tool_call>{oops</tool_call>"}
    assert [block.get("name") for block in read(message).content] == [None, UNNAMED_TOOL]
    forbidden = read(message, ask(tools=[SEARCH], tool_choice="none"))
    assert (forbidden.content, forbidden.stop_reason) == (
        [{"type": "text", "text": "Ok"}],
        "end_turn",
    )


def test_ids_are_unique_in_the_whole_conversation():
    first = read({"tool_calls": [calling("{}", "0")]})
    request = ask("Oi", *answered(first, "ok"), tools=[SEARCH])
    calls = [calling("{}", call_id) for call_id in ("0", "1", "1", None, "a b", 3)]
    ids = {block["id"] for block in read({"tool_calls": calls}, request).content}
    assert len(ids - {"0"}) == len(calls)


def test_a_call_that_was_cut_off_is_not_to_be_run():
    assert read({"tool_calls": [calling("{}")]}, finish_reason="length").stop_reason == "max_tokens"


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": -5}])
def test_missing_usage_is_estimated(usage):
    counted = read({"content": "Oi"}, usage=usage).usage
    assert counted.input_tokens > 0 and counted.output_tokens > 0


def test_cached_tokens_are_not_counted_twice():
    cached = {"prompt_tokens_details": {"cached_tokens": 60}}
    usage = read({}, usage={"prompt_tokens": 100, "completion_tokens": 5, **cached}).usage
    assert (usage.input_tokens, usage.cache_read_tokens, usage.total) == (40, 60, 105)


anything = st.recursive(
    st.none() | st.floats() | st.text(),
    lambda inner: st.dictionaries(st.sampled_from(["id", "function", "name", "arguments"]), inner),
    max_leaves=6,
)


@given(st.text(), st.lists(anything, max_size=3))
def test_whatever_a_model_writes_can_be_stored_and_sent_back(text, calls):
    response = read({"content": text, "tool_calls": calls})
    json.dumps(response.content, allow_nan=False, ensure_ascii=False).encode()
    assert len(Chat(ask("Oi", *answered(response, "ok"))).call_ids) == len(calls)


async def test_refused_parameters_are_mended_once_and_remembered(model, fake):
    fake.plays = "gpt-6"
    for _ in range(2):
        await model.complete(WITH_PASSAGES, 30)
    assert len(fake.refusals) == 3
    sent = fake.requests[-1].body
    assert (sent["max_completion_tokens"], sent["reasoning_effort"]) == (1024, "none")


async def test_a_refusal_that_only_mentions_a_parameter_changes_nothing(model, fake):
    fake.error_body = lambda *_: [{"error": {"message": "Bad prompt: what temperature is it?"}}]
    fake.brain = fail(400)
    with pytest.raises(ModelError) as error:
        await model.complete(ask(), 30)
    assert error.value.provider_message == "Bad prompt: what temperature is it?"
    assert "prompt" not in str(error.value)
    fake.brain = say("Olá")
    await model.complete(ask(), 30)
    assert fake.requests[-1].body["temperature"] == 0.1


def test_thinking_that_is_counted_only_in_the_total_is_paid_for():
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 410}
    assert read({"content": "Olá"}, usage=usage).usage.output_tokens == 310
