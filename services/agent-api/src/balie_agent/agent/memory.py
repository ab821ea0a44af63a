"""The bounded past of a conversation: its last messages, and what its last runs found and did."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import cached_property
from itertools import accumulate, groupby, takewhile
from typing import Any

from balie_agent.agent.calls import ToolCall, as_json
from balie_agent.agent.situation import FILE_KINDS
from balie_agent.agent.steps import Earlier
from balie_contracts.rag import Passage
from balie_kit import clock
from balie_kit.answering.quoting import Option
from balie_kit.checking import Action
from balie_kit.llm.port import Message
from balie_kit.small_talk import small_talk

# What a tool or a page said longer ago than this may have changed, so a reply cannot rest on it.
_FRESH = timedelta(minutes=30)
# People come back to a chat hours later, and still mean what they last wrote about.
SAME_SITTING = timedelta(hours=24)
_MESSAGE_CHARACTERS = 2000
_RESULT_CHARACTERS = 24_000  # of all the earlier results together
_STALE_CALLS = 6
_REPLIES = 6


@dataclass(frozen=True)
class PastMessage:
    author: str
    text: str
    sent_at: datetime
    kind: str = "text"
    has_sources: bool = False
    context: Any = None  # what the business said a message of its own was about


@dataclass(frozen=True)
class PastRun:
    outcome: str | None
    reply: str | None
    ended_at: datetime
    calls: Sequence[dict[str, Any]] = ()
    cited: Sequence[Passage] = ()
    options: Sequence[Option] = ()


@dataclass(frozen=True)
class PastEffect:
    action: Action
    result: dict[str, Any]  # as its tool would report it now


@dataclass(frozen=True)
class Past:
    """Each list has the oldest first."""

    messages: Sequence[PastMessage] = ()
    runs: Sequence[PastRun] = ()
    effects: Sequence[PastEffect] = ()
    returned_at: datetime | None = None  # when a colleague last handed it back

    @property
    def questions(self) -> list[str]:
        """What a follow-up is searched with."""
        since = clock.now() - SAME_SITTING
        own = (each for each in self.messages if each.author == "customer" and each.sent_at > since)
        return [each.text for each in own if each.text.strip() and not small_talk(each.text)]

    @property
    def options(self) -> Sequence[Option]:
        """The choices that are still open. A "2" after a colleague or a template answers them."""
        if (offer := self._offer) is None or offer.ended_at < clock.now() - SAME_SITTING:
            return ()
        since = (each for each in self.messages if each.sent_at > offer.ended_at)
        is_overtaken = any(each.author == "staff" or each.kind == "template" for each in since)
        return () if is_overtaken else offer.options

    @property
    def are_options_fresh(self) -> bool:
        return self._offer in self._fresh_runs

    @property
    def cited(self) -> Sequence[Passage]:
        return next((run.cited for run in reversed(self._fresh_runs) if run.cited), ())

    @property
    def questions_asked(self) -> int:
        latest_first = reversed(self._fresh_runs)
        return len(list(takewhile(lambda run: run.outcome == "asked", latest_first)))

    @property
    def turns(self) -> list[Message]:
        turns: list[Message] = []
        for is_customer, group in groupby(self.messages, lambda each: each.author == "customer"):
            if not turns and not is_customer:  # the first turn must be the user's
                turns.append({"role": "user", "content": "(The conversation so far follows.)"})
            text = "\n".join(map(_line, group)).strip() or "…"
            turns.append({"role": "user" if is_customer else "assistant", "content": text})
        return turns

    def context(self, timezone: tzinfo) -> dict[str, Any]:
        """What the model is told beside the turns."""
        fresh_since = clock.now() - _FRESH
        stale = [call for run in self.runs if run.ended_at <= fresh_since for call in run.calls]
        note = {"result": None, "note": "Out of date. Call it again before you use it."}
        context: dict[str, Any] = {
            "earlier_tool_calls": [call | note for call in stale[-_STALE_CALLS:]] + self._calls,
            "earlier_actions": [effect.result for effect in self.effects],
            "why_the_business_wrote": self._occasions,
        }
        if self.returned_at and self.messages and self.messages[0].sent_at < self.returned_at:
            local = self.returned_at.astimezone(timezone)
            context["dealt_with_by_a_colleague"] = f"Everything before {local:%Y-%m-%d %H:%M}."
        return {key: value for key, value in context.items() if value}

    @property
    def earlier(self) -> Earlier:
        fresh_since = clock.now() - _FRESH
        results = [call["result"] for call in self._calls] + [e.result for e in self.effects]
        return Earlier(
            customer_texts=[_text(each) for each in self.messages if each.author == "customer"],
            confirmed_texts=[_text(m) for m in self.messages if m.author in ("staff", "system")],
            # Of the bot's own prose only what cited a page, or one guess would vouch for the next.
            cited_replies=[
                _text(each)
                for each in self.messages
                if each.has_sources and each.sent_at > fresh_since
            ],
            tool_results=self._occasions + results,
            actions=[effect.action for effect in self.effects],
            questions_asked=self.questions_asked,
            replies=[run.reply for run in self._fresh_runs[-_REPLIES:] if run.reply],
        )

    @property
    def _offer(self) -> PastRun | None:
        """The last run with options, if only small talk and picks from them have followed."""
        quoted_since: list[Passage] = []
        for run in reversed(self.runs):
            if run.options:
                offered = {option.passage.place for option in run.options}
                are_picks = all(passage.place in offered for passage in quoted_since)
                return run if are_picks else None
            if run.outcome not in ("small_talk", "quoted"):
                return None
            quoted_since += run.cited
        return None

    @property
    def _fresh_runs(self) -> list[PastRun]:
        since = clock.now() - _FRESH
        return [run for run in self.runs if run.ended_at > since]

    @cached_property
    def _calls(self) -> list[dict[str, Any]]:
        """As many of the latest as fit. A call that was made again replaces its earlier result."""
        latest: dict[str, dict[str, Any]] = {}
        for call in reversed([call for run in self._fresh_runs for call in run.calls]):
            latest.setdefault(as_json([call["tool"], call["input"]]), call)
        sizes = accumulate(len(as_json(call)) for call in latest.values())
        pairs = zip(latest.values(), sizes, strict=True)
        return [call for call, size in pairs if size <= _RESULT_CHARACTERS][::-1]

    @property
    def _occasions(self) -> list[Any]:
        return [each.context for each in self.messages if each.context]


def remember(calls: Sequence[ToolCall]) -> list[dict[str, Any]]:
    """What later runs are told of these calls, such as that the customer has no such order.

    Effects are read from the ledger instead, and a customer may have been verified by then.
    """
    return [
        {"tool": call.name, "input": call.input, "result": call.shown}
        for call in calls
        if call.is_evidence and not call.effect_id and call.ending != "needs_identity"
    ]


def _text(message: PastMessage) -> str:
    return message.text[:_MESSAGE_CHARACTERS]


def _line(message: PastMessage) -> str:
    author = "(A colleague wrote) " if message.author == "staff" else ""
    file = f"(Sent a file: {message.kind}.) " if message.kind in FILE_KINDS else ""
    return author + file + _text(message)
