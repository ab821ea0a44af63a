"""Times seeded databases in a process of its own, and writes the milliseconds to a JSON file."""

import asyncio
import json
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from balie_agent.settings import Settings
from benchmarks.rig import require
from benchmarks.year.tables import key_of, phone_of
from benchmarks.year.talk import NAMES, OLD_WORD
from benchmarks.year.tasks import Site, Task, site

# What is typed, and whether anything has it.
SEARCHES = {
    "an order number": (f"ORD-{key_of(777)}", True),
    "part of a phone": (f"{phone_of(777)[4:9]}-{phone_of(777)[9:]}", True),
    "a name with part of a phone": (f"{NAMES[777 % len(NAMES)]} {phone_of(777)[-4:]}", True),
    "a file name": ("nota-775.pdf", True),
    "part of the names of many old files": ("nota-1", True),
    "a whole name": (NAMES[5], True),
    "a common word": ("pedido", True),
    "two common words": ("devolução prazo", True),
    "a word that was common long ago": (OLD_WORD, True),
    "an absent word": ("girafa", False),
    "an absent word like common ones": ("entregadores", False),
    "a common word with an absent one": ("pedido girafa", False),
}


async def _timed(tasks: list[Task], times: int) -> list[float]:
    """The tasks take turns. The first round, which may have work to catch up on, is not counted."""
    samples: list[list[float]] = [[] for _ in tasks]
    for _ in range(1 + times):
        for task, own in zip(tasks, samples, strict=True):
            started = time.perf_counter()
            await task()
            own.append((time.perf_counter() - started) * 1000)
    return [median(own[1:]) for own in samples]


async def _search(year: Site, typed: str, is_there: bool) -> None:
    found = (await year.client.get("/v1/conversations", params={"q": typed})).json()["items"]
    require(bool(found) == is_there, f"The search for `{typed}` found {len(found)}.")


async def measure(rows: list[str], times: int, year_url: str, tenth_url: str) -> dict[str, Any]:
    async with (
        site(Settings(database_url=year_url)) as year,
        site(Settings(database_url=tenth_url)) as tenth,
    ):
        searches, tasks = {}, {}
        for name, case in SEARCHES.items() if "inbox-search" in rows else ():
            [searches[name]] = await _timed([partial(_search, year, *case)], times)
        if "year" in rows:
            short = await tenth.tasks()
            for name, task in (await year.tasks()).items():
                tasks[name] = await _timed([task, short[name]], times)
        return {"searches": searches, "tasks": tasks, "unanswered": year.unanswered}


if __name__ == "__main__":
    output, times, year_url, tenth_url, *rows = sys.argv[1:]
    Path(output).write_text(json.dumps(asyncio.run(measure(rows, int(times), year_url, tenth_url))))
