"""The tool loop. Each pass looks at the transcript and takes the one step that comes next."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

from balie_agent.agent import budget
from balie_agent.agent.calls import ToolCall, signature
from balie_agent.agent.transcript import Judgement, Prompt, Repair, Response, Transcript
from balie_agent.runs import attachments, endings, prompting
from balie_agent.runs.case import Case
from balie_agent.runs.endings import Ending
from balie_agent.runs.journal import Journal
from balie_agent.runs.metering import Meter, NoModel
from balie_agent.runs.review import UNCITED, Review, evidence_for, review
from balie_agent.tools.executor import Executor
from balie_agent.tools.registry import Toolbox
from balie_agent.tools.spec import Context
from balie_agent.tools.staff import HandoffToHuman
from balie_contracts.base import storable
from balie_kit.checking.citations import Draft, passage_block, read_draft
from balie_kit.checking.judge import judge_request, read_verdict
from balie_kit.database import Database
from balie_kit.llm.port import Block, LanguageModel, ModelRequest, ModelResponse

MAX_CALLS_A_TURN = 10
_FAILURES = {"refusal": "model_refusal", "model_context_window_exceeded": "context_exceeded"}
_FINAL = ("end_turn", "stop_sequence", "tool_use")
_BROKEN = "The response was cut off or malformed. Keep it short, and make each tool call whole."


@dataclass
class Loop:
    database: Database
    meter: Meter
    executor: Executor
    model: LanguageModel
    judge: LanguageModel | None
    case: Case
    journal: Journal
    prompt: Prompt
    toolbox: Toolbox
    context: Context
    deadline: float

    @property
    def transcript(self) -> Transcript:
        return self.journal.transcript

    async def run(self) -> Ending:
        try:
            while (ending := await self._step()) is None:
                pass
        except budget.LimitReached as limit:
            return endings.failed(self.case, limit.args[0])
        except NoModel as cause:
            return replace(
                endings.quoted(self.case, self.transcript), fallback_reason=cause.args[0]
            )
        return ending

    async def _step(self) -> Ending | None:
        response = self.transcript.response
        if ending := await self._ending_by_tool():
            return ending
        if response is None:
            await self._ask_model()
        elif response.stop_reason in _FAILURES:
            return endings.failed(self.case, _FAILURES[response.stop_reason])
        elif response.is_broken:
            self.journal.skip_unanswered("The response that held this call was discarded.")
            if self.transcript.repairs:
                return endings.failed(self.case, "unusable_response")
            self.journal.add(Repair(problems=[_BROKEN]))
        elif self.transcript.unanswered:
            await self._run_tools(response)
        elif response.stop_reason in _FINAL:
            return await self._check(read_draft(response.content, self.transcript.passages))
        else:
            return endings.failed(self.case, "unknown_stop_reason")
        return None

    async def _ask_model(self) -> None:
        limits = self.case.agent.limits
        budget.require_turn(limits, self.transcript.turns_used)
        turns = await attachments.with_files(self.database, self.transcript.turns)
        request = ModelRequest(
            system=self.prompt.system,
            messages=self.prompt.history + turns,
            max_tokens=limits.output_tokens,
            tools=self.prompt.tools,
            cached_blocks=[passage_block(passage) for passage in self.prompt.cached_passages],
        )
        await self.meter.call(
            self.case,
            self.journal,
            self.deadline,
            "model",
            self.model,
            request,
            _response,
        )

    async def _run_tools(self, response: Response) -> None:
        waiting = self.transcript.unanswered
        done = len(response.tool_uses) - len(waiting)
        if done >= MAX_CALLS_A_TURN:
            self.journal.skip_unanswered(f"At most {MAX_CALLS_A_TURN} calls run in one turn.")
            return
        if waiting[0]["name"] != HandoffToHuman.name:  # no turn would be left to use a result
            budget.require_turn(self.case.agent.limits, self.transcript.turns_used)
        if asyncio.get_running_loop().time() >= self.deadline:
            raise budget.LimitReached("deadline_exceeded")
        await self.journal.commit()
        batch = self._independent(waiting[: MAX_CALLS_A_TURN - done])
        for call in await asyncio.gather(*map(self._call, batch)):
            self.journal.add(call)

    def _independent(self, uses: list[Block]) -> list[Block]:
        """The leading reads, which may run together; or else the one call that comes first."""
        seen: set[str] = set()

        def is_new_read(use: Block) -> bool:
            tool, key = self.toolbox.tools.get(use["name"]), signature(use["name"], use["input"])
            is_new = key not in seen
            seen.add(key)
            return is_new and not (tool and tool.writes)

        return list(takewhile(is_new_read, uses)) or uses[:1]

    async def _call(self, use: Block) -> ToolCall:
        first = self.transcript.first_call_like(use)
        return await self.executor.call(use, self.toolbox, self.context, first)

    async def _ending_by_tool(self) -> Ending | None:
        case, transcript = self.case, self.transcript
        for call in transcript.calls:
            if call.ending == "needs_identity":
                if case.conversation.channel == "whatsapp" and not case.customer.phone:
                    return Ending("asked", case.text("share_contact"), asks_for_contact=True)
            elif call.ending:
                reason = f"The agent handed off: {call.reason}"
                if answer := await self._checked_aside():
                    return Ending("answered", answer.text, answer.cited, handoff_reason=reason)
                looked_things_up = any(each.is_evidence for each in transcript.calls)
                if call.ending == "no_answer" and not looked_things_up:
                    return endings.no_answer(case, transcript, reason)
                return Ending("handed_off", handoff_reason=reason)
        return None

    async def _checked_aside(self) -> Draft | None:
        """What the model could answer before it handed the rest off, if that passes."""
        if aside := self.transcript.aside:
            draft = read_draft(aside.content, self.transcript.passages)
            with suppress(NoModel, budget.LimitReached):
                if not (self._review(draft).problems or await self._ask_judge(draft)):
                    return draft
        return None

    def _review(self, draft: Draft) -> Review:
        has_judge = self.judge is not None
        return review(self.case, self.transcript, self.prompt, draft, has_judge=has_judge)

    async def _check(self, draft: Draft) -> Ending | None:
        case, transcript = self.case, self.transcript
        if not draft.text and transcript.aside:
            draft = read_draft(transcript.aside.content, transcript.passages)
        acted = any(call.effect_id or call.request for call in transcript.calls)
        if acted and not draft.text:  # code's own confirmation is the reply
            return Ending("answered")
        if prompting.OFF_TOPIC in draft.text:
            return Ending("declined", case.text("off_topic"))
        found = self._review(draft)
        problems = found.problems or await self._ask_judge(draft)
        if not problems:
            return Ending(found.outcome, draft.text, draft.cited)
        if not transcript.repairs:
            self.journal.add(Repair(problems=problems))
            return None
        if problems == [UNCITED]:
            return replace(endings.quoted(case, transcript), fallback_reason="uncited")
        reason = "The agent's reply failed its checks twice."
        if acted:
            return Ending("handed_off", handoff_reason=reason)
        return endings.no_answer(case, transcript, reason)

    async def _ask_judge(self, draft: Draft) -> list[str]:
        if self.judge and self.transcript.judgement is None:
            evidence = evidence_for(self.case, self.transcript, self.prompt, draft, whole=False)
            request = judge_request("\n".join(self.transcript.texts), draft.text, evidence)
            await self.meter.call(
                self.case, self.journal, self.deadline, "judge", self.judge, request, _judgement
            )
        verdict = self.transcript.judgement
        return [f"Unsupported: {verdict.reason}"] if verdict and not verdict.supported else []


def _response(response: ModelResponse) -> Response:
    # Cleaned now, so that what is sent again is the same before and after a recovery.
    content = storable(response.content)
    return Response(content=content, stop_reason=response.stop_reason, usage=response.usage)


def _judgement(response: ModelResponse) -> Judgement:
    return Judgement(**vars(read_verdict(response)), usage=response.usage)
