"""Measures search and the gate over HTTP: `python -m balie_evals.retrieval_figures FOLDER`.

Each set goes into a collection of its own, which is deleted afterwards. The test split is searched
with the default gate, and again after calibrating on the calibrate split.
"""

import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx
import numpy as np
import typer

from balie_contracts.rag import SearchResponse
from balie_evals.datasets import QuestionSet, load_sets
from balie_kit.commands.connection import rag_client
from balie_rag.retrieval.logistic import auroc

Figures = dict[str, float]


def measure(client: httpx.Client, each: QuestionSet) -> Figures:
    with _collection(client) as path:
        for document in each.documents:
            body = document.model_dump(exclude={"id"})
            client.put(f"{path}/documents/{quote(document.id, safe='')}", json=body)
        default = _search_all(client, path, each)
        questions = [question.model_dump() for question in each.split("calibrate")]
        client.post(f"{path}/calibrate", json={"questions": questions, "max_false_accept": 0.1})
        fitted = _search_all(client, path, each)
    return {
        **{name: default[name] for name in ("hit@1", "hit@4")},
        **{f"default {name}": default[name] for name in ("right", "false")},
        **{f"calibrated {name}": fitted[name] for name in ("AUROC", "right", "false")},
        "median seconds": default["median seconds"],
    }


@contextmanager
def _collection(client: httpx.Client) -> Iterator[str]:
    path = f"/v1/collections/figures-{secrets.token_hex(4)}"
    client.patch(f"{path}/settings", json={})
    try:
        yield path
    finally:
        client.delete(path)


def _search_all(client: httpx.Client, path: str, each: QuestionSet) -> Figures:
    questions = each.split("test")
    results, seconds = [], []
    hits = np.zeros((len(questions), 4), bool)
    for row, question in enumerate(questions):
        started = time.perf_counter()
        response = client.post(f"{path}/search", json={"query": question.question, "top_k": 4})
        seconds.append(time.perf_counter() - started)
        results.append(SearchResponse.model_validate_json(response.content))
        for rank, passage in enumerate(results[-1].passages):
            hits[row, rank] = each.is_hit(question, passage.document_id, passage.text)
    labels = np.array([question.answerable for question in questions])
    passed = np.array([result.answerable for result in results])
    return {
        "hit@1": hits[labels, 0].mean(),
        "hit@4": hits[labels].any(axis=1).mean(),
        "AUROC": auroc(np.array([result.confidence for result in results]), labels),
        "right": (passed & hits.any(axis=1))[labels].mean(),
        "false": passed[~labels].mean(),
        "median seconds": float(np.median(seconds)),
    }


def _row(name: str, values: Iterable[float]) -> str:
    return f"| {name} | {' | '.join(f'{value:.3f}' for value in values)} |"


def main(folder: Path) -> None:
    """Print a table for the question sets in FOLDER. Needs a running RAG API and an admin key."""
    sets = load_sets(folder)
    if not sets:
        raise typer.BadParameter(f"{folder} has no folder with a documents.jsonl.")
    measured: list[Figures] = []
    with rag_client() as client:
        for each in sets:
            measured.append(figures := measure(client, each))
            if len(measured) == 1:
                print(f"| set | {' | '.join(figures)} |\n|{'---|' * (len(figures) + 1)}")
            print(_row(each.name, figures.values()), flush=True)
    print(_row("mean", (sum(f[name] for f in measured) / len(sets) for name in measured[0])))


if __name__ == "__main__":
    typer.run(main)
