"""Ends a trial as `runs.closing` ends a run, but in the answer to its caller."""

from balie_agent.agent.endings import Ending
from balie_agent.agent.memory import remember
from balie_agent.agent.steps import KIND_OF, End
from balie_agent.agent.transcript import Transcript
from balie_agent.effects import wording
from balie_agent.runs.composing import account_for, compose
from balie_agent.schema.conversations import Conversation
from balie_agent.trials.memory import Memory
from balie_agent.trials.scenes import Scene
from balie_agent.trials.stand_ins import Rehearsal
from balie_contracts import trials as wire
from balie_contracts.runs import Step
from balie_kit import clock

_REMEMBERED = 20


def outcome_of(
    scene: Scene, transcript: Transcript, ending: Ending, rehearsal: Rehearsal
) -> wire.Trial:
    case, was = scene.case, scene.case.conversation
    transcript.skip_unanswered("The run ended first.")
    why = ending.failure_reason or ending.fallback_reason or ending.handoff_reason
    transcript.add(End(outcome=ending.outcome, reason=why))
    effects = list(rehearsal.touched.values())
    facts = [wording.announce(each, case.account, case.language, was.id) for each in effects]
    more, ending = account_for(case, transcript.calls, ending)
    conversation = Conversation(
        language=was.language,
        state="waiting" if ending.handoff_reason else was.state,
        noticed_at=was.noticed_at,
        introduced=was.introduced,
    )
    reply = compose(case, conversation, ending, facts + more) or None
    memory = None
    if scene.memory:
        turn = {
            "asked": case.messages[0].text,
            "asked_at": case.run.created_at,
            "reply": reply,
            "is_fixed": ending.outcome == "handed_off" and not ending.is_the_models,
            "outcome": ending.outcome,
            "calls": remember(transcript.calls),
            "cited": [] if ending.options else ending.cited,
            "options": ending.options,
            "ended_at": clock.now(),
        }
        memory = Memory.model_validate(
            {
                "language": conversation.language,
                "is_waiting": conversation.state == "waiting",
                "noticed_at": conversation.noticed_at,
                "introduced": conversation.introduced,
                "turns": [*scene.memory.turns, turn][-_REMEMBERED:],
                "effects": rehearsal.rehearsed[-_REMEMBERED:],
            }
        )
    return wire.Trial(
        status=ending.status,
        outcome=ending.outcome,
        failure_reason=ending.failure_reason,
        fallback_reason=ending.fallback_reason,
        final_answer=reply,
        sources=ending.sources if reply else [],
        handoff=bool(ending.handoff_reason),
        handoff_reason=ending.handoff_reason,
        actions=[
            wire.TrialAction(
                operation=each.operation,
                label=each.label,
                status=each.status,
                is_repeat=each.run_id != case.run.id,
                approval_reason=each.approval_reason,
            )
            for each in effects
        ],
        turns_used=transcript.turns_used,
        tokens_used=transcript.tokens_used,
        cost_usd=transcript.cost_usd,
        created_at=case.run.created_at,
        ended_at=clock.now(),
        steps=_steps(transcript),
        memory=memory.model_dump(mode="json") if memory else None,
    )


def _steps(transcript: Transcript) -> list[Step]:
    return [
        Step(
            position=entry.position,
            kind=KIND_OF[type(entry.data)],
            data=entry.data.model_dump(mode="json"),
            tokens=entry.tokens,
            cost_usd=entry.cost_usd,
            created_at=entry.at,
        )
        for entry in transcript.unsaved
    ]
