"""A peer reads a JSON request from each line of its input, and answers with a line."""

import asyncio
import json
import os
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from benchmarks import workload

POOL_SIZE = 20


def requests() -> Iterator[tuple[dict[str, Any], Callable[[object], None]]]:
    """Each request, and the function that answers it."""
    with os.fdopen(int(os.environ["ANSWERS_FD"]), "w") as answers:

        def answer(value: object) -> None:
            print(json.dumps(value), file=answers, flush=True)

        for line in sys.stdin:
            yield json.loads(line), answer


async def drain_batches(run: Callable[[int], Awaitable[str]]) -> None:
    room = asyncio.Semaphore(workload.CONCURRENCY)

    async def in_turn(number: int) -> str:
        async with room:
            return await run(number)

    for request, answer in requests():
        started = time.perf_counter()
        answers = await asyncio.gather(*map(in_turn, request["numbers"]))
        answer({"seconds": time.perf_counter() - started, "answers": answers})
