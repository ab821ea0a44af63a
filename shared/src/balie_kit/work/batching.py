"""Lets concurrent callers share one trip to the database."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """What arrives while one batch is under way forms the next, so a lone caller never waits."""

    def __init__(self, handle: Callable[[list[Item]], Awaitable[Sequence[Result]]]) -> None:
        """`handle` gives a result for each item. If it raises, so does each of its callers."""
        self._handle = handle
        self._turn = asyncio.Lock()
        self._items: list[Item] = []
        self._next: asyncio.Task[Sequence[Result]] | None = None

    async def add(self, item: Item) -> Result:
        index = len(self._items)
        self._items.append(item)
        self._next = self._next or asyncio.create_task(self._run())
        return (await asyncio.shield(self._next))[index]  # other callers wait for it too

    async def _run(self) -> Sequence[Result]:
        async with self._turn:
            items, self._items, self._next = self._items, [], None
            return await self._handle(items)
