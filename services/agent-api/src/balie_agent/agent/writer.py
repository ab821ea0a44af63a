"""The tool loop: lets the model call tools until it has written a reply."""

from dataclasses import dataclass, replace
from itertools import takewhile

from balie_agent.agent import budget, endings, prompting, review
from balie_agent.agent.calls import HANDOFF, signature
from balie_agent.agent.endings import Ending
from balie_agent.agent.host import Host
from balie_agent.agent.situation import Situation
from balie_agent.agent.steps import Prompt, Repair, Response
from balie_agent.agent.transcript import Transcript
from balie_kit.answering.pipeline import Candidate
from balie_kit.checking import Draft, Verdict, read_draft
from balie_kit.checking.citations import passage_block
from balie_kit.llm.port import Block, ModelRequest

MAX_CALLS_A_TURN = 10
_FAILURES = {"refusal": "model_refusal", "model_context_window_exceeded": "context_exceeded"}
_FINAL = ("end_turn", "stop_sequence", "tool_use")
_BROKEN = "The response was cut off or malformed. Keep it short, and make each tool call whole."


@dataclass(frozen=True)
class ToolLoop:
    """The agent's part in `balie_kit.answering.pipeline`. Its only state is the transcript."""

    host: Host
    situation: Situation
    prompt: Prompt

    @property
    def transcript(self) -> Transcript:
        return self.host.transcript

    @property
    def has_judge(self) -> bool:
        return self.host.has_judge

    @property
    def may_repair(self) -> bool:
        """After a handoff a person answers anyway, and should not be kept waiting."""
        return not self.transcript.repairs and not self.transcript.handoff

    async def write(self) -> Candidate | Ending:
        """Each pass looks at the transcript, and takes the one step that comes next."""
        transcript = self.transcript
        while not (ending := endings.by_tool(self.situation, transcript)):
            response = transcript.response
            if response is None:
                await self._ask_model()
            elif response.stop_reason in _FAILURES:
                raise budget.RunFailed(_FAILURES[response.stop_reason])
            elif response.is_broken:
                transcript.skip_unanswered("The response that held this call was discarded.")
                if not self.may_repair:
                    raise budget.RunFailed("unusable_response")
                self.send_back([_BROKEN])
            elif transcript.unanswered and not transcript.has_had_last_word:
                await self._run_tools(response)
            elif response.stop_reason in _FINAL:
                return await self._read(response)
            else:
                raise budget.RunFailed("unknown_stop_reason")
        return ending

    async def judge(self, request: ModelRequest) -> Verdict:
        while (judgement := self.transcript.judgement) is None:
            await self.host.call_model("judge", request)
        return Verdict(judgement.supported, judgement.reason)

    def send_back(self, problems: list[str]) -> None:
        self.transcript.add(Repair(problems=problems))

    async def _ask_model(self) -> None:
        limits, prompt = self.situation.agent.limits, self.prompt
        budget.require_turn(limits, self.transcript.turns_used)
        request = ModelRequest(
            system=prompt.system,
            messages=prompt.history + await self.host.with_files(self.transcript.turns),
            max_tokens=limits.output_tokens,
            tools=prompt.tools,
            tool_choice="none" if self.transcript.handoff else "auto",
            cached_blocks=[passage_block(passage) for passage in prompt.cached_passages],
            # Writing to the cache costs a quarter more, and most runs end after their first call.
            # From the second on, the transcript has the run's own call ids, so no other can use it.
            will_grow=self.transcript.has_tool_results and not self.transcript.handoff,
        )
        await self.host.call_model("model", request)

    async def _run_tools(self, response: Response) -> None:
        waiting = self.transcript.unanswered
        done = len(response.tool_uses) - len(waiting)
        if done >= MAX_CALLS_A_TURN:
            self.transcript.skip_unanswered(f"At most {MAX_CALLS_A_TURN} calls run in one turn.")
            return
        if waiting[0]["name"] != HANDOFF:  # no turn would be left to use a result
            budget.require_turn(self.situation.agent.limits, self.transcript.turns_used)
        batch = self._independent(waiting[: MAX_CALLS_A_TURN - done])
        for call in await self.host.call_tools(batch):
            if call.search:
                call.search.show(has_judge=self.has_judge)
            self.transcript.add(call)

    def _independent(self, uses: list[Block]) -> list[Block]:
        """The leading reads, which may run together; or else the one call that comes first."""
        seen: set[str] = set()

        def is_new_read(use: Block) -> bool:
            key = signature(use["name"], use["input"])
            is_new = key not in seen
            seen.add(key)
            return is_new and not self.host.writes(use["name"])

        return list(takewhile(is_new_read, uses)) or uses[:1]

    async def _read(self, response: Response) -> Candidate | Ending:
        situation, transcript = self.situation, self.transcript
        draft = self._draft(response)
        if not draft.text and transcript.aside:  # some models think that they have said it already
            draft = self._draft(transcript.aside)
        is_off_topic = review.is_off_topic(draft.text)
        if transcript.handoff and (is_off_topic or not draft.text):
            return endings.handed_off(situation, transcript, transcript.handoff)
        if is_off_topic:
            return Ending("declined", situation.text("off_topic"))
        if transcript.has_acted and not draft.text:  # code's own confirmation is the reply
            return Ending("answered")
        sent = [block for each in transcript.inputs for block in each.blocks[1:]]
        if name := situation.customer_name:  # or a greeting by name would look invented
            sent.insert(0, {"type": "text", "text": f"(The customer's name: {name[:100]})"})
        latest = await self.host.with_files([{"role": "user", "content": sent}])
        conversation = self.prompt.history + latest
        return review.candidate(self.host, situation, self.prompt, draft, conversation)

    def _draft(self, response: Response) -> Draft:
        draft = read_draft(response.content, self.transcript.passages)
        return replace(draft, text=draft.text.replace(prompting.NOTHING, "").strip())
