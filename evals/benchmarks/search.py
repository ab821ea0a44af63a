"""Search, ingestion and memory against Haystack, which takes turns with the RAG API."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from balie_evals.datasets import QuestionSet, SetDocument, SetQuestion
from balie_rag.inference.models import DEFAULT_EMBEDDER, DEFAULT_RERANKER
from benchmarks import processes
from benchmarks.library import Found, Library, questions_of
from benchmarks.processes import Peer, resident_megabytes
from benchmarks.report import Row, Target, compared, figure, note
from benchmarks.rig import Rig

_NAMES = ("Balie", "Haystack")


@dataclass(frozen=True)
class Haystack:
    server: Peer

    def ingest(self, collection: str, documents: Sequence[SetDocument]) -> float:
        plain = [document.model_dump() for document in documents]
        return float(self._do("ingest", collection, documents=plain)["seconds"])

    def delete(self, collection: str) -> None:
        self._do("delete", collection)

    def search(self, collection: str, query: str) -> tuple[float, Found]:
        answer = self._do("search", collection, query=query)
        return answer["seconds"] * 1000, answer["result"]

    def _do(self, action: str, collection: str, **arguments: object) -> Any:
        return self.server.ask(do=action, collection=collection, **arguments)


Side = Library | Haystack


def measure(rig: Rig, library: Library) -> Iterator[Row]:
    with ExitStack() as stack:
        sides: list[Side] = [library]
        if rig.peers:
            models = [DEFAULT_EMBEDDER, DEFAULT_RERANKER]
            peer = stack.enter_context(processes.peer(rig.peers, "haystack_search", models))
            sides.append(Haystack(peer))
        for side in sides:
            side.ingest("warm-up", library.sets[-1].documents[:2])
            side.search("warm-up", library.sets[-1].documents[0].title)
            side.delete("warm-up")
        ingestion = _ingestion(sides, library.sets, rig.repeats if "ingestion" in rig.rows else 1)
        rows = {"ingestion": ingestion}
        if {"search", "memory"} & set(rig.rows):
            rows["search"], rows["memory"] = _searches(rig, sides, library.sets)
        for each in library.sets:
            library.delete(each.name)
    yield from (rows[name] for name in ("search", "ingestion", "memory") if name in rig.rows)


def _ingestion(sides: list[Side], sets: list[QuestionSet], repeats: int) -> Row:
    seconds: list[list[list[float]]] = [[], []]
    for repeat in range(repeats):
        for name, side, rounds in zip(_NAMES, sides, seconds, strict=False):
            for each in sets if repeat else []:
                side.delete(each.name)  # or Balie would use the stored vectors again
            rounds.append([sum(side.ingest(each.name, each.documents) for each in sets)])
            note(f"  {name} ingested both sets in {figure(rounds[-1][0])} s")
    return compared("Ingestion", "s", seconds[0], seconds[1], "Haystack", Target("faster", 1.5))


def _searches(rig: Rig, sides: list[Side], sets: list[QuestionSet]) -> tuple[Row, Row]:
    """Each repeat has other questions, so that they add up to a larger sample for hit@4."""
    is_sampled = rig.peers and not rig.all_questions
    limit = rig.size(5 * rig.repeats if is_sampled else None, rig.repeats)
    asked = [(each, question) for each in sets for question in questions_of(each)[:limit]]
    times: list[list[list[float]]] = [[], []]
    memory: list[list[list[float]]] = [[], []]
    hits: Counter[int] = Counter()
    for repeat in range(rig.repeats):
        for number, side in enumerate(sides):
            results = [_ask(side, *each) for each in asked[repeat :: rig.repeats]]
            times[number].append([milliseconds for milliseconds, _ in results])
            hits[number] += sum(is_hit for _, is_hit in results)
            memory[number].append([resident_megabytes(side.server.pid)])

    work = f"Search, median of {len(asked)} questions"
    search = compared(work, "ms", times[0], times[1], "Haystack", Target("faster", 20))
    search = replace(
        search,
        ours=f"{search.ours}, hit@4 {hits[0]}/{len(asked)}",
        theirs=f"{search.theirs}, hit@4 {hits[1]}/{len(asked)}" if rig.peers else search.theirs,
        target=f"{search.target}, hit@4 no lower",
        met=search.met and hits[0] >= hits[1],
    )
    target = Target("at most", 0.45)
    return search, compared("Resident memory", "MB", memory[0], memory[1], "Haystack", target)


def _ask(side: Side, each: QuestionSet, question: SetQuestion) -> tuple[float, bool]:
    milliseconds, found = side.search(each.name, question.question)
    return milliseconds, any(each.is_hit(question, *passage) for passage in found)
