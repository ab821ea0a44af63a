"""A run from its first step to its last. A resumed run goes through the same code."""

from dataclasses import replace

from balie_agent.agent import endings, quoting
from balie_agent.agent.budget import RunFailed
from balie_agent.agent.endings import Ending
from balie_agent.agent.host import Host, NoModel, Stopped, Unread
from balie_agent.agent.opening import read_messages, search_for
from balie_agent.agent.situation import Situation
from balie_agent.agent.steps import Prompt
from balie_agent.agent.writer import ToolLoop
from balie_kit.answering.pipeline import NO_SOURCE, Approved, Rejected, answer


async def run(host: Host) -> None:
    while True:
        situation = await host.situation()
        try:
            ending = await _decide(host, situation)
            await host.close(ending, unless_unread=_is_worth_rewriting(host, situation, ending))
            return
        except Unread:
            why = "The customer wrote again. Call it again if it is still right."
            host.transcript.skip_unanswered(why)
            await host.take_late_messages()


async def _decide(host: Host, situation: Situation) -> Ending:
    if situation.stop_reason:
        return endings.stopped(situation, situation.stop_reason)
    if answered_by_code := await read_messages(host, situation):
        return answered_by_code
    transcript = host.transcript
    # Another model cannot go on from this one's thinking blocks.
    if transcript.prompt is None or transcript.prompt.model != host.model:
        return await _quote(host, situation)
    try:
        return await _ask_model(host, situation, transcript.prompt)
    except Stopped as stop:
        return endings.stopped(situation, stop.reason)
    except RunFailed as cause:
        return endings.for_a_person(situation, transcript) or endings.failed(situation, str(cause))
    except NoModel as cause:
        ending = replace(await _quote(host, situation), fallback_reason=str(cause))
        is_the_cause = ending.handoff_cause in ("no_answer", "failed_checks")
        return replace(ending, handoff_cause="outage") if is_the_cause else ending


async def _ask_model(host: Host, situation: Situation, prompt: Prompt) -> Ending:
    match await answer(ToolLoop(host, situation, prompt)):
        case Approved() as reply:
            return endings.replied(situation, host.transcript, reply)
        case Rejected(problems) if problems == [NO_SOURCE]:
            return replace(await _quote(host, situation), fallback_reason="uncited")
        case Rejected():
            return endings.rejected(situation, host.transcript)
        case Ending() as ending:
            return ending


async def _quote(host: Host, situation: Situation) -> Ending:
    """Quote mode, which also stands in for a model that cannot be used."""
    transcript = host.transcript
    if ending := endings.for_a_person(situation, transcript):
        return ending
    if transcript.has_looked_things_up:
        # It was about their own order or the like, to which a help page is no answer.
        return endings.to_a_person(
            "failed_checks", "The agent could not finish after using a tool."
        )
    found = transcript.inputs[-1].search
    if transcript.prompt and transcript.prompt.cached_passages:  # then nothing was searched yet
        found = await search_for(host, transcript.texts)
    if found is None:
        return endings.unsearched(situation, transcript)
    return quoting.ending_for(situation, transcript, found, await host.past())


def _is_worth_rewriting(host: Host, situation: Situation, ending: Ending) -> bool:
    """Whether a message that came in meanwhile is read first, for one reply to all of it."""
    transcript = host.transcript
    if ending.handoff_reason or ending.stop_reason or ending.asks_for_contact:
        return False
    # What code answered alone leaves nothing to go on from; the next run answers instead.
    can_go_on = transcript.prompt or transcript.inputs[-1].search
    has_room = transcript.may_read_on and transcript.turns_used < situation.agent.limits.turns
    return bool(can_go_on) and has_room
