"""Queries on a large catalogue, over HTTP, and what storing it costs."""

import random
import time
from collections.abc import Iterator
from typing import Any

import httpx

from benchmarks.report import Row, figure, note, p95, span
from benchmarks.rig import Rig, require

_PATH = "/v1/collections/catalogue"
_TARGET_MS = 100
_KINDS = ("Camiseta", "Calça", "Moletom", "Vestido", "Bermuda", "Jaqueta", "Saia", "Pijama")
_COLOURS = ("Branca", "Preta", "Azul", "Cinza", "Verde")
_SIZES = ("PP", "P", "M", "G", "GG")
# Each is the conditions and the order. The last matches and sorts every row.
_QUERIES: list[tuple[list[tuple[str, str, Any]], str | None]] = [
    ([("Produto", "contains", "camiseta"), ("Cor", "=", "branca"), ("Tamanho", "=", "G")], None),
    ([("Preço", "<=", 60)], "Preço"),
    ([("Código", "=", "000123")], None),
    ([("Descrição", "contains", "algodao")], "-Produto"),
]


def measure(rig: Rig) -> Iterator[Row]:
    count = rig.size(50_000, 2500)
    with (
        rig.install({}) as installation,
        installation.start("serve", "rag") as server,
        installation.client(server) as client,
    ):
        started = time.monotonic()
        file = {"file": ("catalogue.csv", _catalogue(count))}
        job = client.post(f"{_PATH}/files", params={"wait": True}, files=file).json()
        require(bool(job.get("document_ids")), f"The catalogue was not stored: {job}")
        embedded = job["progress"]["chunks_embedded"]
        note(f"  stored in {time.monotonic() - started:.1f} s, with {embedded} chunk embedded")
        note(f"  the first query, which loads it, took {_query(client, *_QUERIES[0]):.0f} ms")
        rounds = [
            [_query(client, *query) for query in _QUERIES * rig.size(25, 2)]
            for _ in range(rig.repeats)
        ]
    slow = p95([sample for samples in rounds for sample in samples])
    yield Row(
        f"Query of a table of {count:,} rows, p95",
        f"{figure(slow)} ms",
        target=f"< {_TARGET_MS} ms",
        spread=span(map(p95, rounds), " ms"),
        met=slow < _TARGET_MS,
    )


def _catalogue(count: int) -> bytes:
    chance = random.Random(0)
    lines = ["Código;Produto;Cor;Tamanho;Preço;Estoque;Descrição"]
    for number in range(count):
        name = f"{_KINDS[number // 25 % len(_KINDS)]} modelo {number // 25}"
        variant = f"{_COLOURS[number // 5 % 5]};{_SIZES[number % 5]}"
        price = f"R$ {chance.randrange(20, 900)},{chance.randrange(100):02}"
        about = f"Peça de algodão do lote {number}, feita no Brasil"
        lines.append(f"{number:06};{name};{variant};{price};{chance.randrange(99)};{about}")
    return "\n".join(lines).encode()


def _query(client: httpx.Client, where: list[tuple[str, str, Any]], sort: str | None) -> float:
    """Milliseconds."""
    conditions = [{"column": column, "op": op, "value": value} for column, op, value in where]
    body = {"table": "catalogue.csv", "where": conditions, "sort": sort}
    started = time.perf_counter()
    response = client.post(f"{_PATH}/tables/query", json=body)
    elapsed = (time.perf_counter() - started) * 1000
    require(bool(response.json().get("rows")), f"A query found nothing: {response.text}")
    return elapsed
