"""A year of conversations: what it adds to everyday work, and how fast the inbox is searched."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks import processes
from benchmarks.report import Row, figure, note, span
from benchmarks.rig import Installation, Rig
from benchmarks.year.tasks import CONFIG

_MOST_RATIO, _MOST_SEARCH_MS = 2, 100


def measure(rig: Rig) -> Iterator[Row]:
    size = rig.size(200_000, 5000)
    with rig.install(CONFIG) as balie:
        databases = {
            "SQLite": [f"sqlite:///{balie.folder}/{name}.db" for name in ("year", "tenth")],
            "PostgreSQL": [rig.postgres.new_database() for _ in range(2)],
        }
        (years, tenths) = zip(*databases.values(), strict=True)
        with ThreadPoolExecutor(2) as cores:
            sizes = dict.fromkeys(years, size) | dict.fromkeys(tenths, size // 10)
            list(cores.map(lambda url: _seed(balie, url, sizes[url], size / 365), sizes))
        with balie.start("serve", "rag") as rag:  # the gaps' questions are grouped by its model
            variables = balie.variables | {"BALIE_RAG_URL": rag.url}
            for name, urls in databases.items():
                output = balie.folder / "figures.json"
                arguments = [str(output), str(3 * rig.repeats), *urls, *rig.rows]
                processes.run(["benchmarks.year.timing", *arguments], balie.folder, variables)
                figures = json.loads(output.read_text())
                if figures["searches"]:
                    yield _search_row(f"{size * 6:,} messages ({name})", figures["searches"])
                if figures["tasks"]:
                    note(f"  Nothing to show, so not timed: {', '.join(figures['unanswered'])}")
                    yield _year_row(f"{size:,} conversations ({name})", figures["tasks"])


def _seed(balie: Installation, url: str, size: int, a_day: float) -> None:
    processes.run(["benchmarks.year.seed", url, str(size), str(a_day)], balie.folder, {})


def _search_row(among: str, times: dict[str, float]) -> Row:
    for name, milliseconds in times.items():
        note(f"  {name}: {figure(milliseconds)} ms")
    return Row(
        f"Inbox search in {among}, slowest of {len(times)} kinds",
        f"{figure(max(times.values()))} ms",
        target=f"≤ {_MOST_SEARCH_MS} ms",
        spread=span(times.values(), " ms"),
        met=max(times.values()) <= _MOST_SEARCH_MS,
    )


def _year_row(among: str, times: dict[str, list[float]]) -> Row:
    ratios = {name: year / tenth for name, (year, tenth) in times.items()}
    for name, (year, tenth) in times.items():
        note(f"  {figure(ratios[name])}× {name}: {figure(year)} against {figure(tenth)} ms")
    worst = max(ratios, key=ratios.__getitem__)
    year, tenth = times[worst]
    return Row(
        f"With {among}, the worst of {len(times)} pages, sweeps and messages",
        f"{figure(year)} ms (`{worst}`)",
        f"{figure(tenth)} ms (a tenth of the history)",
        f"{figure(ratios[worst])}×",
        f"≤ {_MOST_RATIO}×",
        f"median {figure(median(ratios.values()))}×",
        ratios[worst] <= _MOST_RATIO,
    )
