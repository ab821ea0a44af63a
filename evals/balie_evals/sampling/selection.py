"""Picks recent questions of real customers to label, failures first."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice, takewhile
from typing import Any

import httpx

from balie_contracts.conversations import Conversation, Message
from balie_contracts.rag import MAX_QUERY_CHARACTERS
from balie_contracts.runs import Run
from balie_evals.sampling.masking import Masker
from balie_kit import clock
from balie_kit.commands.connection import ServiceError
from balie_kit.keys import digest
from balie_kit.language import detect_language, fold

Line = dict[str, Any]

MOST_RUNS = 5000
_MOST_MESSAGES = 2000
_EARLIER_MESSAGES = 6
_ORDER = ("failed", "handed_off", "declined", "asked")  # then the rest
_UNSEEN = ("note", "draft", "cancelled")


def sample(agent_api: httpx.Client, *, days: float, size: int, agent: str | None) -> list[Line]:
    since = clock.now() - timedelta(days=days)
    listed = islice(_listed(agent_api, "/v1/runs", agent=agent), MOST_RUNS)
    recent = takewhile(lambda run: run.created_at >= since, map(Run.model_validate, listed))
    runs = [run for run in recent if run.ended_at and run.outcome != "small_talk"]
    runs.sort(key=lambda run: _ORDER.index(kind) if (kind := _outcome(run)) in _ORDER else 9)
    lines: dict[str, Line] = {}
    for run in runs:
        if len(lines) == size:
            break
        if line := _line(agent_api, run):
            lines.setdefault(_words(line["question"]), line)
    return list(lines.values())


def _outcome(run: Run) -> str | None:
    return "failed" if run.status == "failed" else "handed_off" if run.handoff else run.outcome


def _words(question: str) -> str:
    return " ".join(fold(question).split())


def _listed(client: httpx.Client, path: str, **wanted: str | None) -> Iterator[Any]:
    params = {name: value for name, value in wanted.items() if value} | {"limit": "200"}
    while True:
        page = client.get(path, params=params).json()
        yield from page["items"]
        if not page["next_cursor"]:
            return
        params["cursor"] = page["next_cursor"]


def _line(client: httpx.Client, run: Run) -> Line | None:
    path = f"/v1/conversations/{run.conversation_id}"
    try:
        conversation = Conversation.model_validate_json(client.get(path).content)
        newest_first = list(islice(_listed(client, f"{path}/messages"), _MOST_MESSAGES))
    except ServiceError as error:
        if error.status != 404:
            raise
        return None  # erased since the runs were listed
    messages = [Message.model_validate(each) for each in reversed(newest_first)]
    said = [m for m in messages if m.status not in _UNSEEN and m.kind != "revoked" and m.text]
    # A shared contact or location is nothing but personal details.
    said = [each for each in said if each.kind not in ("contacts", "location")]
    asked = [each for each in said if each.run_id == run.id and each.author == "customer"]
    if not asked:
        return None

    customer = conversation.customer
    names = [customer.name, *(each.author_name for each in messages)]
    masker = Masker(names, [customer.external_id, customer.email])
    for message in said:
        masker.learn_from(message.text)

    def transcript(chosen: list[Message]) -> str:
        return "\n".join(f"{each.author}: {masker.mask(each.text)}" for each in chosen)

    question = masker.mask("\n".join(each.text for each in asked))[:MAX_QUERY_CHARACTERS].strip()
    before, after = said[: said.index(asked[0])], said[said.index(asked[-1]) + 1 :]
    return {
        "id": run.id,
        "question": question,
        "answerable": None,
        "document_ids": [],
        "answers": [],
        "lang": detect_language(question) or conversation.language,
        # By its words, as in the console, so that one question is never in both splits.
        "split": "test" if int(digest(_words(question)), 16) % 2 else "calibrate",
        "outcome": _outcome(run),
        "cited": list(dict.fromkeys(source.document_id for source in run.sources)),
        "replies": transcript(list(takewhile(lambda each: each.author != "customer", after))),
        "earlier": transcript(before[-_EARLIER_MESSAGES:]),
        "day": run.created_at.date().isoformat(),
    }
