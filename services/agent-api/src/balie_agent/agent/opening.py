"""Reads what the customer wrote. Some of it code answers; the rest is readied for the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from balie_agent.agent import endings, prompting, quoting
from balie_agent.agent.calls import Search
from balie_agent.agent.echoes import is_echo, is_said_in_vain
from balie_agent.agent.endings import Ending, question_in
from balie_agent.agent.escalation import Screening
from balie_agent.agent.host import Host
from balie_agent.agent.phrases import asks_for_person
from balie_agent.agent.situation import FILE_KINDS, Said, Situation
from balie_agent.agent.steps import Input, Prompt
from balie_contracts.rag import Passage
from balie_kit import clock


async def read_messages(host: Host, situation: Situation) -> Ending | None:
    """Adds the run's unread messages to the transcript, and ends the run if code can."""
    transcript = host.transcript
    read = {id for each in transcript.inputs for id in each.message_ids}
    messages = [said for said in situation.messages if said.id not in read]
    if not messages:
        return None
    texts = [said.text for said in messages if said.text.strip()]
    step = Input(message_ids=[said.id for said in messages], texts=texts)
    ending = None
    if texts:
        screening = await host.screen("\n".join(texts))
        step.likely_topics = screening.likely
        ending = await _for_words(host, situation, texts, screening)
    elif not read:
        ending = await _for_no_words(host, situation, messages)
    if not ending:
        await _prepare(host, situation, messages, step)
    transcript.add(step)
    return ending


async def search_for(host: Host, texts: Sequence[str]) -> Search | None:
    question = question_in(texts)
    return await host.search(question, (await host.past()).questions) if question else None


async def _for_words(
    host: Host, situation: Situation, texts: list[str], screening: Screening
) -> Ending | None:
    if not situation.caller_waits and is_echo(texts, await host.past()):
        # No text: the notice of a handoff goes out once, and then there is nothing to answer.
        reason = "The same message keeps coming back, as from an automatic responder."
        # Someone in an emergency repeats themselves too, and that reason must stay before staff.
        is_news = not (screening.certain or screening.likely)
        return replace(endings.to_a_person("unreadable", reason), always_say=is_news)
    if screening.certain:
        return endings.escalated(situation, screening.certain)
    wants_person = any(map(asks_for_person, [*texts, " ".join(texts)]))
    if wants_person and screening.likely:  # no model is asked, so the resemblance decides
        return endings.escalated(situation, screening.likely[0])
    question = question_in(texts)
    if question and (ending := await quoting.answer_to_choices(host, situation, question)):
        return ending
    if wants_person:
        return endings.to_a_person("asked_for_person", "The customer asked for a person.")
    return None


async def _for_no_words(host: Host, situation: Situation, messages: list[Said]) -> Ending | None:
    if any(said.kind in FILE_KINDS for said in messages):
        # The model can also go on with a file that it cannot see, if it has just asked for it.
        is_for_model = any(s.is_viewable for s in messages) or (await host.past()).questions_asked
        return None if host.model and is_for_model else endings.file_for_staff(situation)
    is_voice = any(said.kind == "audio" for said in messages)
    text = situation.text("please_type" if is_voice else "please_describe")
    if not situation.caller_waits and is_said_in_vain(text, await host.past()):
        # Another business's menu arrives with no words, and would come back for ever.
        return endings.to_a_person("unreadable", "Messages keep coming that cannot be read.")
    return Ending("small_talk", text)


async def _prepare(host: Host, situation: Situation, messages: list[Said], step: Input) -> None:
    transcript = host.transcript
    is_late = bool(transcript.inputs)
    context = {}
    if host.model and not is_late:
        context = await _freeze_prompt(host, situation, host.model)
    prompt, texts = transcript.prompt, transcript.texts + step.texts
    searches = bool(question_in(texts)) and not (prompt and prompt.cached_passages)
    if searches:
        step.search = await search_for(host, texts)
        step.is_search_down = step.search is None
    if prompt is None:
        return
    if step.search:
        step.search.show(has_judge=host.has_judge)
    if searches and not is_late:
        step.recalled = _still_valid((await host.past()).cited, step.search)
    if situation.agent.collection:
        context |= prompting.search_note(step)
    step.blocks = prompting.customer_turn(step, context, messages, is_late=is_late)


async def _freeze_prompt(host: Host, situation: Situation, model: str) -> dict[str, Any]:
    """Returns what the model is told about this customer, which stays out of the cache."""
    past, timezone = await host.past(), situation.business.timezone
    now = clock.now().astimezone(timezone)
    prompt = Prompt(
        model=model,
        system=prompting.system_prompt(situation.business, situation.agent),
        tools=await host.tool_specs(),
        history=past.turns,
        cached_passages=await host.whole_collection(),
        earlier=past.earlier,
        now=now,
    )
    host.transcript.add(prompt)
    return prompting.context_of(situation, now) | past.context(timezone)


def _still_valid(cited: Sequence[Passage], found: Search | None) -> list[Passage]:
    """A section that is shown anew needs no second copy, and may have been corrected since."""
    anew = {each.place for each in (found.shown_passages if found else [])}
    return [each for each in cited if each.place not in anew]
