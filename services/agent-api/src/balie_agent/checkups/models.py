"""Tries each model at what Balie will ask of it: a tool call, a cited answer and a verdict."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from balie_agent.checkups.report import Report
from balie_agent.config.accounts import Config
from balie_agent.settings import Settings
from balie_contracts.rag import Passage
from balie_kit.checking.citations import passage_block, read_draft
from balie_kit.checking.evidence import Evidence
from balie_kit.checking.judge import judge_request, read_verdict
from balie_kit.llm.port import LanguageModel, Message, ModelError, ModelRequest, ToolSpec, Usage
from balie_kit.llm.prices import PriceList
from balie_kit.llm.providers import Models, build_models

# The prompt, the tools, eight passages and a short history fit in this, with room to answer.
NEEDED_CONTEXT = 12_000
_LENGTHEN = "Give it 16,384 or more: OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp."

_QUESTION: Message = {"role": "user", "content": "Until what time is the shop open on Saturday?"}
_SEARCH = ToolSpec(
    "search_help_pages",
    "Search the shop's help pages.",
    {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
)
PROBE = ModelRequest(
    "You answer a shop's customers from its help pages. Always search them first, and cite them.",
    [_QUESTION],
    max_tokens=1024,
    tools=[_SEARCH],
)
_HOURS = Passage(
    document_id="hours",
    title="Opening hours",
    text="On Saturday the shop is open from 09:00 until 13:45.",
    score=1,
)


async def check_models(report: Report, settings: Settings, config: Config) -> None:
    models = Models()
    with report.checking("Model"):
        models = build_models(settings)
        if models.main is None:
            report.note("None, so replies quote your documents. Set ANTHROPIC_API_KEY for Claude.")
    agents = [agent for each in config.all_accounts().values() for agent in each.agents.values()]
    seconds = max(agent.limits.call_seconds for agent in agents)
    prices = models.prices(config.prices)
    for subject, model, probe in (
        ("Model", models.main, _converse),
        ("Judge", models.judge, _judge),
    ):
        if model is None:
            continue
        with report.checking(subject), _in_the_providers_words(settings):
            await probe(report, model, seconds)
            if subject == "Model" or model is not models.main:
                _note_price(report, prices, model.name)
                if model.name in models.local or not prices.knows(model.name):
                    await _check_context(report, model, seconds)
    await models.close()


@contextmanager
def _in_the_providers_words(settings: Settings) -> Iterator[None]:
    """Elsewhere they are withheld, since they can quote a customer."""
    try:
        yield
    except ModelError as error:
        if not (said := " ".join(error.provider_message.split())):
            raise
        for key in filter(None, (settings.anthropic_api_key, settings.openai_api_key)):
            if len(secret := key.get_secret_value().strip()) >= 8:  # local servers take any word
                said = said.replace(secret, "…")
        raise ModelError(f"{error}. It says: {said}", retryable=False, maybe_billed=False) from None


async def _converse(report: Report, model: LanguageModel, seconds: float) -> None:
    first = await model.complete(PROBE, seconds)
    calls = [block for block in first.content if block["type"] == "tool_use"]
    if not calls or calls[0]["name"] != _SEARCH.name:
        report.fault(
            f"{model.name} answers, but did not call the tool that it was told to. Choose a model"
            " that was trained for tools, and turn on the server's support for them."
        )
        return
    results = [
        {"type": "tool_result", "tool_use_id": call["id"], "content": [passage_block(_HOURS)]}
        for call in calls
    ]
    turns = [{"role": "assistant", "content": first.content}, {"role": "user", "content": results}]
    second = await model.complete(replace(PROBE, messages=[_QUESTION, *turns]), seconds)
    draft = read_draft(second.content, [_HOURS] * len(calls))
    if "45" not in draft.text:
        report.fault(f"{model.name} called the tool, but did not answer from its result.")
    elif not draft.cited:
        report.note(f"{model.name} uses a tool and a passage, but did not cite it.")
    else:
        report.ok(f"{model.name} calls a tool, and answers from a passage that it cites.")


async def _judge(report: Report, model: LanguageModel, seconds: float) -> None:
    async def passes(reply: str) -> bool:
        request = judge_request(reply, Evidence(passages=[_HOURS]), [], [_QUESTION])
        return read_verdict(await model.complete(request, seconds)).supported

    fix = "Set BALIE_JUDGE_MODEL to a stronger model."
    if not await passes("On Saturday we are open until 13:45."):
        report.fault(f"{model.name} refused a true reply, so many would be handed off. {fix}")
    elif await passes("On Saturday we are open all night, and parking is free."):
        report.fault(f"{model.name} passed a false reply. {fix}")
    else:
        report.ok(f"{model.name} passes a true reply, and refuses a false one.")


def _note_price(report: Report, prices: PriceList, name: str) -> None:
    if not prices.knows(name):
        report.note("Its price is unknown, so it counts as costly. Add it to `prices`.")
    elif not prices.cost(name, Usage(1, 1)):
        report.note(
            "It counts as free, so no spend cap holds it. If it is not, add it to `prices`."
        )


async def _check_context(report: Report, model: LanguageModel, seconds: float) -> None:
    """Ollama cuts a prompt that is too long without an error, but counts only what it kept."""
    # Each word is a token in any vocabulary, and the first keeps a cache from hiding the rest.
    text = f"{secrets.token_hex(4)}{' the end' * (NEEDED_CONTEXT // 2)}. Say ok."
    request = ModelRequest("", [{"role": "user", "content": text}], max_tokens=16)
    try:
        usage = (await model.complete(request, seconds)).usage
    except ModelError as error:
        if error.status in (400, 413, 422, 500):
            report.fault(f"It refuses a prompt of {NEEDED_CONTEXT:,} tokens. {_LENGTHEN}")
        elif error.status is None:
            report.note(
                f"It did not read {NEEDED_CONTEXT:,} tokens in {seconds:.0f} s, so its context was"
                " not checked. Raise `limits.call_seconds` and `limits.seconds` for a slow model."
            )
        else:
            raise
        return
    if (read := usage.total - usage.output_tokens) < NEEDED_CONTEXT:
        report.fault(f"It read only {read:,} of {NEEDED_CONTEXT:,} tokens. {_LENGTHEN}")
    else:
        report.ok(f"Its context holds {NEEDED_CONTEXT:,} tokens.")
