"""Write, check, judge, repair: the one way by which a model's words reach a customer."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from balie_contracts.rag import Passage, SearchResponse
from balie_kit.checking import Draft, Evidence, Verdict, check_reply, judge_request
from balie_kit.llm.port import Message, ModelRequest

NO_SOURCE = "Cite the passage that the reply rests on."

# What a writer returns when the model ends in some other way, such as by saying it does not know.
Other = TypeVar("Other", covariant=True)


@dataclass(frozen=True)
class Candidate:
    """A reply as the model wrote it, with all that the model had in front of it."""

    draft: Draft
    evidence: Evidence
    conversation: Sequence[Message]
    lang: str | None
    needs_source: bool


@dataclass(frozen=True)
class Approved:
    text: str
    sources: list[Passage]


@dataclass(frozen=True)
class Rejected:
    problems: list[str]


class Writer(Protocol[Other]):
    """It keeps the state, so a writer that stores its steps can be resumed at any point."""

    @property
    def has_judge(self) -> bool: ...

    @property
    def may_repair(self) -> bool: ...

    async def write(self) -> Candidate | Other: ...

    async def judge(self, request: ModelRequest) -> Verdict: ...

    def send_back(self, problems: list[str]) -> None:
        """The next `write` tells the model why its reply was not sent."""


async def answer(writer: Writer[Other]) -> Approved | Rejected | Other:
    while isinstance(candidate := await writer.write(), Candidate):
        result = await _review(candidate, writer)
        if isinstance(result, Approved) or not writer.may_repair:
            return result
        writer.send_back(result.problems)
    return candidate


def caution(found: SearchResponse, shown: Sequence[Passage]) -> str | None:
    """What the model is told when some of its passages are only weak."""
    if all(found.verdict_on(passage) == "strong" for passage in shown):
        return None
    return (
        "The search is unsure of its passages: they may be beside the point. Read them, and answer"
        " from one only if it covers what was asked."
    )


def repair_note(problems: Sequence[str]) -> str:
    listed = "\n".join(f"- {problem}" for problem in problems)
    return f"That reply was not sent. Write it again, or hand off:\n{listed}"


async def _review(candidate: Candidate, writer: Writer[object]) -> Approved | Rejected:
    draft, evidence = candidate.draft, candidate.evidence
    if not draft.text:
        return Rejected(["The reply is empty."])
    # Reading every figure of a dozen passages would hold up the event loop.
    findings = await asyncio.to_thread(check_reply, draft, candidate.lang, evidence)
    problems = list(findings.problems)
    if not writer.has_judge:  # nobody can settle a doubt
        problems += [doubt.repair for doubt in findings.doubts]
    # A figure that no passage holds may still follow from the cited one. The judge says if it does.
    sources = findings.sources or (draft.cited if findings.doubts else [])
    if candidate.needs_source and not sources:
        problems.append(NO_SOURCE)
    if problems:
        return Rejected(problems)
    if writer.has_judge:
        request = judge_request(draft.text, evidence, findings.doubts, candidate.conversation)
        verdict = await writer.judge(request)
        if not verdict.supported:
            return Rejected([f"Unsupported: {verdict.reason}"])
    return Approved(draft.text, sources)
