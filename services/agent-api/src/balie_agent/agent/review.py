"""What a reply may rest on, and the rules that only a conversation has."""

import re
from collections.abc import Iterator
from dataclasses import replace

from balie_agent.agent import prompting
from balie_agent.agent.calls import ToolCall
from balie_agent.agent.endings import outcome_of
from balie_agent.agent.host import Host
from balie_agent.agent.phrases import words
from balie_agent.agent.situation import Situation
from balie_agent.agent.steps import Earlier, Prompt
from balie_agent.config.agents import Limits
from balie_contracts.runs import Outcome
from balie_kit.answering.pipeline import Candidate
from balie_kit.checking import Action, Draft, Evidence
from balie_kit.llm.port import Message
from balie_kit.small_talk import small_talk

_UNFOUNDED = "Nothing that you were given supports a reply. Search, ask a question, or hand off."
_ASKED_ENOUGH = "You may not ask another question. Use a tool, or hand off."
_REPEATED = "You have said this twice, and it did not help. Try something else, or hand off."
_BOTH = f"Either answer, or reply with {prompting.OFF_TOPIC} alone if it is not about the business."
_NOT_CALLED = "Writing `{tool}` in a reply does not call it. Call it, or leave its name out."
_SAME_WORDS = 0.8
_APOLOGY_CHARACTERS = 200


def is_off_topic(reply: str) -> bool:
    """A small model also puts the mark under an answer, which must not turn the customer away."""
    before, mark, _ = reply.partition(prompting.OFF_TOPIC)
    return bool(mark) and len(before) <= _APOLOGY_CHARACTERS


def candidate(
    host: Host, situation: Situation, prompt: Prompt, draft: Draft, conversation: list[Message]
) -> Candidate:
    transcript = host.transcript
    evidence = _evidence(host, situation, prompt)
    outcome = outcome_of(transcript, draft.text, draft.cited)
    problems = list(_lack_of_progress(draft.text, outcome, prompt.earlier, situation.agent.limits))
    problems += _machinery_in(draft, prompt)

    states = outcome == "answered" or (outcome == "asked" and _states_more(draft.text))
    rests_on_pages = states and not transcript.has_looked_things_up
    if host.has_judge:
        # The judge can tell sympathy or a line from the policy from an invention. So a source is
        # asked for only once, and only when a page plainly held the answer.
        found = transcript.inputs[-1].search
        is_plain = bool(found and found.answerable) and "?" not in draft.text
        is_first = not (transcript.repairs or transcript.handoff)
        needs_source = rests_on_pages and is_plain and is_first
    else:
        needs_source = rests_on_pages and bool(transcript.passages)
        if rests_on_pages and not (transcript.passages or prompt.earlier.tool_results):
            problems.append(_UNFOUNDED)
    draft = replace(draft, problems=draft.problems + problems)
    return Candidate(draft, evidence, conversation, situation.language, needs_source)


def _evidence(host: Host, situation: Situation, prompt: Prompt) -> Evidence:
    transcript, earlier = host.transcript, prompt.earlier
    results = [call.data for call in transcript.calls if call.is_evidence]
    actions = earlier.actions + [action for call in transcript.calls if (action := _action(call))]
    asks_staff = any(call.reason or call.request for call in transcript.calls)
    awaits_staff = any(action.status in ("waiting", "unknown") for action in actions)
    effect_tools = host.effect_tools()
    return Evidence(
        passages=transcript.passages[len(prompt.cached_passages) :],
        collection=prompt.cached_passages,
        policy=prompting.facts_of(situation, prompt.now),
        instructions=prompt.system,
        now=prompt.now,
        tool_results=earlier.tool_results + results,
        customer_texts=earlier.customer_texts + transcript.texts,
        confirmed_texts=earlier.confirmed_texts,
        cited_replies=earlier.cited_replies,
        earlier_replies=earlier.replies,
        actions=actions,
        effect_tools={t.name: t.description for t in prompt.tools if t.name in effect_tools},
        with_staff=situation.is_waiting or asks_staff or awaits_staff,
    )


def _action(call: ToolCall) -> Action | None:
    arguments = call.input if isinstance(call.input, dict) else {}
    if call.effect_id:
        status = call.data["status"].removesuffix("_for_approval")
        amount = call.data.get("amount")
        return Action(call.name, status, call.data["what"], amount, arguments=arguments)
    if call.refused:
        return Action(call.name, "refused", call.refused, arguments=arguments)
    if call.request:  # filed for staff, who have yet to do it
        return Action(call.name, "waiting", call.request, arguments=arguments)
    return None


def _machinery_in(draft: Draft, prompt: Prompt) -> Iterator[str]:
    """Marks and tools' names are for code. A name may be an ordinary word, or one on a page."""
    if prompting.OFF_TOPIC in draft.text:
        yield _BOTH
    written = set(re.findall(r"\w+_\w+", draft.text))
    for tool in prompt.tools:
        if tool.name in written and not any(tool.name in each.text for each in draft.cited):
            yield _NOT_CALLED.format(tool=tool.name)


def _lack_of_progress(
    reply: str, outcome: Outcome, earlier: Earlier, limits: Limits
) -> Iterator[str]:
    """A booking takes several questions. Going round in circles is what needs a person."""
    repeats = sum(_is_alike(reply, old) for old in earlier.replies[-2:])
    if outcome == "asked" and earlier.questions_asked >= limits.clarifying_questions:
        yield _ASKED_ENOUGH
    elif outcome != "small_talk" and repeats > 1:
        yield _REPEATED


def _is_alike(one: str, other: str) -> bool:
    first, second = set(words(one).split()), set(words(other).split())
    if any(re.search(r"\d", word) for word in first ^ second):  # another order, time or amount
        return False
    return len(first & second) > _SAME_WORDS * len(first | second)


def _states_more(question: str) -> bool:
    """Whether an answer has been slipped in before the question."""
    statements = re.findall(r"[^.!?\n]+[.!\n]", question)
    return any(len(statement.split()) > 2 and not small_talk(statement) for statement in statements)
