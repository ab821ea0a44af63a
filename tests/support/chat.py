"""One conversation with the loop alone: no database, server or search model."""

import asyncio
import itertools
from dataclasses import asdict, replace
from string import digits

from balie_agent.agent import loop
from balie_agent.agent.calls import Output, Search, recorded
from balie_agent.agent.escalation import Screening
from balie_agent.agent.host import NoModel, Unread
from balie_agent.agent.memory import Past, PastMessage, PastRun, remember
from balie_agent.agent.situation import Said, Situation
from balie_agent.agent.steps import Judgement, Response
from balie_agent.agent.transcript import Transcript
from balie_agent.config.accounts import Account
from balie_agent.tools.staff import HandoffArguments, HandoffToHuman
from balie_contracts.rag import Passage
from balie_kit import clock
from balie_kit.llm.port import Usage
from tests.fakes.brains import Request, say, script


def passage(id, text, section=None):
    return Passage(
        document_id=id, title=id.rstrip(digits).title(), section=section, text=text, score=1
    )


def found(verdict, *passages):
    answerable = verdict == "strong"
    return Search(query="", answerable=answerable, verdict=verdict, confidence=0, passages=passages)


class Chat:
    """A `Host`. Set what its search, tools and judge give, then `send` a message."""

    def __init__(self, *, model=True, has_judge=True, business=None, **agent):
        business = {"language": "pt"} | (business or {})
        self.account = Account.model_validate({"business": business, "agents": {"support": agent}})
        self.model, self.has_judge = "a-model" if model else None, has_judge
        self.result = found("none")
        self.screening = Screening()
        self.collection = []
        self.tools = {}  # by name, what each returns
        self.approves = True
        self.late = []  # messages that arrive as the run is about to close
        self.searches, self.requests, self.judge_requests = [], [], []
        self.history = Past([], [])
        self._ids = itertools.count(1)

    def send(self, text, *replies, **message):
        """The model gives these replies in turn. None is a model that cannot be reached."""
        self._brain = script(*replies or [None])
        self._messages = [Said(next(self._ids), text, **message)]
        self.transcript = Transcript()
        asyncio.run(loop.run(self))
        return self.ending

    async def situation(self):
        return Situation(
            self.account.business,
            self.account.agents["support"],
            "pt",
            lambda key: self.account.text(key, "pt"),
            list(self._messages),
            customer_name="Lúcia",
            has_past=bool(self.history.messages),
        )

    async def past(self):
        return replace(self.history)  # each run reads it anew

    async def screen(self, text):
        return self.screening

    async def search(self, question, history):
        self.searches.append((question, list(history)))
        return self.result and self.result.model_copy(update={"query": question})

    async def whole_collection(self):
        return self.collection

    async def tool_specs(self):
        return []

    def effect_tools(self):
        return []

    def writes(self, tool):
        return tool == HandoffToHuman.name

    async def call_tools(self, uses):
        outputs = [(use, await self._output(use)) for use in uses]
        return [recorded(use, "error" if out.is_error else "ok", out) for use, out in outputs]

    async def _output(self, use):
        if use["name"] == HandoffToHuman.name:
            tool = HandoffToHuman(self.account.agents["support"].always_escalate)
            return await tool.run(HandoffArguments(**use["input"]), None)
        result = self.tools[use["name"]]
        return result if isinstance(result, Output) else Output(data=result)

    async def with_files(self, turns):
        return turns

    async def call_model(self, purpose, request):
        if purpose == "judge":
            self.judge_requests.append(str(request))
            return self.transcript.add(Judgement(supported=self.approves, reason="", usage=Usage()))
        opening = [{"role": "user", "content": list(request.cached_blocks)}]
        body = asdict(request) | {"model": self.model, "messages": opening + request.messages}
        self.requests.append(Request(body))
        reply = self._brain(self.requests[-1])
        if reply is None:
            raise NoModel("model_unavailable")
        reply = say(reply) if isinstance(reply, str) else reply
        content = [block | {"id": f"call{next(self._ids)}"} for block in reply.content]
        calls = any(block["type"] == "tool_use" for block in content)
        stop_reason = reply.stop_reason or ("tool_use" if calls else "end_turn")
        return self.transcript.add(
            Response(content=content, stop_reason=stop_reason, usage=Usage())
        )

    async def take_late_messages(self):
        self._messages.append(Said(next(self._ids), self.late.pop(0)))

    async def close(self, ending, *, unless_unread):
        if unless_unread and self.late:
            raise Unread
        self.ending, now = ending, clock.now()
        self.history.messages.extend(
            [
                *(PastMessage("customer", said.text, now, said.kind) for said in self._messages),
                PastMessage("bot", ending.text, now, has_sources=bool(ending.cited)),
            ]
        )
        calls = remember(self.transcript.calls)
        self.history.runs.append(
            PastRun(ending.outcome, ending.text, now, calls, ending.cited, ending.options)
        )
