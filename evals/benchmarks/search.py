"""Search, ingestion and memory against Haystack, which takes turns with the RAG API."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from balie_evals.datasets import QuestionSet, SetDocument, SetQuestion
from balie_rag.inference.models import DEFAULT_EMBEDDER, DEFAULT_RERANKER
from benchmarks import processes
from benchmarks.library import Found, Library, questions_of
from benchmarks.processes import Peer, resident_megabytes
from benchmarks.report import NONE, Row, Target, compared, figure, note, p95, span
from benchmarks.rig import Rig

_NAMES = ("Balie", "Haystack")
_MODELS = [DEFAULT_EMBEDDER, DEFAULT_RERANKER]
_TUNED = {"tuned Haystack": _MODELS, "tuned Haystack, no reranker": _MODELS[:1]}
_SAMPLE = 30  # questions from each set, since the usual Haystack takes seconds for one
_P95_MILLISECONDS = 250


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


@dataclass
class _Tally:
    """One side's searches, repeat by repeat."""

    milliseconds: list[list[float]] = field(default_factory=list)
    megabytes: list[list[float]] = field(default_factory=list)
    ranks: list[int | None] = field(default_factory=list)  # of the first right passage

    @property
    def hits(self) -> int:
        return sum(rank is not None for rank in self.ranks)

    def __str__(self) -> str:
        return f"hit@1 {self.ranks.count(0)}, hit@4 {self.hits}"


def measure(rig: Rig, library: Library) -> Iterator[Row]:
    with ExitStack() as stack:
        sides: list[Side] = [library]
        if rig.peers:
            sides.append(stack.enter_context(_haystack(rig.peers, "haystack_search", _MODELS)))
        for side in sides:
            _warm_up(side, library.sets)
        ingestion = _ingestion(sides, library.sets, rig.repeats if "ingestion" in rig.rows else 1)
        if {"search", "memory"} & set(rig.rows):
            is_sampled = rig.peers and not rig.all_questions
            tallies = _take_turns(rig, sides, library.sets, _SAMPLE if is_sampled else None)
    if "search" in rig.rows:
        yield _median_row("Haystack", Target("faster", 35), *tallies)
        yield from _on_all_questions(rig, library)
    if "ingestion" in rig.rows:
        yield ingestion
    if "memory" in rig.rows:
        ours, theirs, *_ = (each.megabytes for each in (*tallies, _Tally()))
        yield compared("Resident memory", "MB", ours, theirs, "Haystack", Target("at most", 0.45))
    for each in library.sets:
        library.delete(each.name)


def _on_all_questions(rig: Rig, library: Library) -> Iterator[Row]:
    """These sides are fast enough to need no sample."""
    with ExitStack() as stack:
        sides: list[Side] = [library]
        if rig.peers:
            for models in _TUNED.values():
                sides.append(stack.enter_context(_haystack(rig.peers, "haystack_tuned", models)))
                _warm_up(sides[-1], library.sets)
                for each in library.sets:
                    sides[-1].ingest(each.name, each.documents)
        ours, *tuned = _take_turns(rig, sides, library.sets, None)
    slowest = p95(list(chain(*ours.milliseconds)))
    yield Row(
        f"Search, p95 of {len(ours.ranks)} questions",
        f"{figure(slowest)} ms",
        target=f"≤ {_P95_MILLISECONDS} ms",
        spread=span(map(p95, ours.milliseconds), " ms"),
        met=slowest <= _P95_MILLISECONDS,
    )
    for name, theirs in zip(_TUNED, tuned, strict=False):
        yield replace(_median_row(name, Target("faster", 1), ours, theirs), target=NONE, met=None)


@contextmanager
def _haystack(environment: Path, module: str, models: list[str]) -> Iterator[Haystack]:
    with processes.peer(environment, module, models) as peer:
        yield Haystack(peer)


def _warm_up(side: Side, sets: list[QuestionSet]) -> None:
    side.ingest("warm-up", sets[-1].documents[:2])
    side.search("warm-up", sets[-1].documents[0].title)
    side.delete("warm-up")


def _ingestion(sides: list[Side], sets: list[QuestionSet], repeats: int) -> Row:
    seconds: list[list[list[float]]] = [[], []]
    for repeat in range(repeats):
        for name, side, rounds in zip(_NAMES, sides, seconds, strict=False):
            for each in sets if repeat else []:
                side.delete(each.name)  # or Balie would use the stored vectors again
            rounds.append([sum(side.ingest(each.name, each.documents) for each in sets)])
            note(f"  {name} ingested both sets in {figure(rounds[-1][0])} s")
    return compared("Ingestion", "s", seconds[0], seconds[1], "Haystack", Target("faster", 1.5))


def _take_turns(
    rig: Rig, sides: list[Side], sets: list[QuestionSet], per_set: int | None
) -> list[_Tally]:
    """Each repeat has other questions, so that they add up to a larger sample."""
    limit = rig.size(per_set, rig.repeats)
    asked = [(each, question) for each in sets for question in questions_of(each)[:limit]]
    tallies = [_Tally() for _ in sides]
    for repeat in range(rig.repeats):
        for side, tally in zip(sides, tallies, strict=True):
            results = [_ask(side, *each) for each in asked[repeat :: rig.repeats]]
            tally.milliseconds.append([milliseconds for milliseconds, _ in results])
            tally.megabytes.append([resident_megabytes(side.server.pid)])
            tally.ranks += [rank for _, rank in results]
    return tallies


def _ask(side: Side, each: QuestionSet, question: SetQuestion) -> tuple[float, int | None]:
    milliseconds, found = side.search(each.name, question.question)
    right = (rank for rank, passage in enumerate(found) if each.is_hit(question, *passage))
    return milliseconds, next(right, None)


def _median_row(against: str, target: Target, ours: _Tally, theirs: _Tally | None = None) -> Row:
    work = f"Search, median of {len(ours.ranks)} questions"
    their_times = theirs.milliseconds if theirs else []
    row = compared(work, "ms", ours.milliseconds, their_times, against, target)
    row = replace(row, ours=f"{row.ours}, {ours}", target=f"{row.target}, hit@4 no lower")
    if not theirs:
        return row
    return replace(row, theirs=f"{row.theirs}, {theirs}", met=row.met and ours.hits >= theirs.hits)
