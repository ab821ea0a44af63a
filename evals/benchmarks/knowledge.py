"""The benchmarks that share one RAG API."""

from collections.abc import Iterator

from benchmarks import busy, library, scale, search
from benchmarks.report import Row
from benchmarks.rig import Rig


def measure(rig: Rig) -> Iterator[Row]:
    """In this order, so that memory is read before anything large is stored."""
    with library.opened(rig) as opened:
        if {"search", "ingestion", "memory"} & set(rig.rows):
            yield from search.measure(rig, opened)
        if "busy" in rig.rows:
            yield from busy.measure(rig, opened)
        if "scale" in rig.rows:
            yield from scale.measure(rig, opened)
