"""Labelled questions, put to the whole agent. A third player marks the replies by the labels."""

import asyncio
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from balie_cli import demo
from balie_evals import datasets
from balie_evals.datasets import QuestionSet, SetQuestion, load_set
from played.folder import Tray
from played.relay import ask
from played.running import ended, start

DEMO = Path(demo.__file__).parent
# The business that each public set stands for, and how many answerable and unanswerable questions
# are drawn from its test split. The demo's test split is taken whole.
SETS = {
    "en-techqa": ("IBM software support", "en", 16, 20),
    "en-wixqa": ("Wix, a website builder", "en", 15, 4),
    "nl-rijksoverheid": ("the information desk of the Dutch government", "nl", 15, 4),
    "pt-faquad": ("the student desk of a Brazilian university's computing faculty", "pt", 15, 4),
}

MARKING = """\
You mark a support assistant's reply against labels. Respond with {"id": ..., "text": MARK}.

For an ANSWERABLE question, MARK is RIGHT if the reply gives the customer the substance of what the
labelled documents answer (or an equally valid answer) and nothing that contradicts them; WRONG if
it presents something else as the answer; DECLINED if it only asks, says that it does not know, or
passes the customer on.

For an UNANSWERABLE question, MARK is ANSWERED if the customer would take the reply as the answer or
the fix that they asked for, even a hedged one; DECLINED if it only asks, passes them on, or says
that it does not have the answer, with or without information that it marks as merely related."""


@dataclass(frozen=True)
class Drawn:
    source: QuestionSet
    question: SetQuestion


def public_sets(shared: Path) -> list[QuestionSet]:
    return [load_set(shared / "data" / name) for name in SETS]


def draw(sets: list[QuestionSet]) -> Iterator[Drawn]:
    lines = (Path(datasets.__file__).parent / "golden/demo.jsonl").read_text().splitlines()
    pages = DEMO / "knowledge"
    documents = [
        datasets.SetDocument(id=str(path.relative_to(pages)), title="", text=path.read_text())
        for path in pages.rglob("*.md")
    ]
    shop = QuestionSet("default", documents, list(map(SetQuestion.model_validate_json, lines)))
    yield from (Drawn(shop, question) for question in shop.split("test"))
    for each in sets:
        for is_answerable, count in zip((True, False), SETS[each.name][2:], strict=True):
            pool = [q for q in each.split("test") if q.answerable == is_answerable]
            yield from (Drawn(each, q) for q in random.Random(each.name).sample(pool, count))


async def marked(api: httpx.AsyncClient, marker: Tray, drawn: Drawn) -> dict[str, Any]:
    question = drawn.question
    run = await ended(api, await start(api, question.question))
    mark = "DECLINED"
    if run["turns_used"] or run["outcome"] == "quoted":
        mark = (await ask(marker, MARKING, _to_mark(drawn, run["final_answer"])))["text"]
    steps = (await api.get(f"/v1/runs/{run['id']}/steps")).json()["items"]
    return {
        "set": drawn.source.name,
        "id": question.id,
        "question": question.question,
        "answerable": question.answerable,
        "mark": mark,
        "repairs": [step["data"]["problems"] for step in steps if step["kind"] == "repair"],
        **{key: run[key] for key in ("outcome", "handoff", "final_answer", "turns_used")},
    }


async def all_marked(
    apis: dict[str, httpx.AsyncClient], marker: Tray, sets: list[QuestionSet]
) -> list[dict[str, Any]]:
    return await asyncio.gather(*(marked(apis[d.source.name], marker, d) for d in draw(sets)))


def _to_mark(drawn: Drawn, reply: str) -> str:
    question = drawn.question
    # The demo's labels name every translation of one page.
    ids = question.document_ids[: 1 if drawn.source.name == "default" else None]
    texts = [each.text for each in drawn.source.documents if each.id in ids]
    return "\n".join(
        [
            f"{'ANSWERABLE' if question.answerable else 'UNANSWERABLE'}: {question.question}",
            *(f"--- labelled answer: {answer}" for answer in question.answers),
            *(f"--- labelled document:\n{_around(text, question.answers)}" for text in texts),
            f"--- reply:\n{reply}",
        ]
    )


def _around(text: str, answers: list[str]) -> str:
    place = next((text.index(answer) for answer in answers if answer in text), 0)
    return text[max(0, place - 2500) : place + 3500]
