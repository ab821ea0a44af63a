"""Lets concurrent writes share one transaction, so that the busier it gets, the less each costs."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextvars import Context, copy_context
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from sqlalchemy.ext.asyncio import AsyncSession

from balie_kit.database import Database
from balie_kit.work.batching import Batcher

Key = TypeVar("Key")
Locked = TypeVar("Locked", covariant=True)
Result = TypeVar("Result")

_ALONE = object()


class Locking(Protocol[Key, Locked]):
    def __call__(
        self, session: AsyncSession, keys: Sequence[Key], /, *, wait: bool
    ) -> Awaitable[Mapping[Key, Locked]]:
        """Leaves out what does not exist and, unless it is to `wait`, what is locked already."""


class _Write(NamedTuple):
    key: Any
    change: Callable[[Any], Coroutine[Any, Any, Any]]
    context: Context  # the caller's, for logs and traces


class SharedWrites(Generic[Key, Locked]):
    """No write waits for another's lock or fails for another's fault: it is then made alone."""

    def __init__(self, database: Database, lock: Locking[Key, Locked]) -> None:
        self._database = database
        self._lock = lock
        self._batcher = Batcher(self._write_together)

    async def write(
        self, key: Key, change: Callable[[Locked], Coroutine[Any, Any, Result]]
    ) -> Result | None:
        """None if there is nothing to lock. `change` runs again if its first try is rolled back."""
        result: Result = await self._batcher.add(_Write(key, change, copy_context()))
        if result is not _ALONE:
            return result
        async with self._database.write() as session:
            locked = await self._lock(session, [key], wait=True)
            return await change(locked[key]) if key in locked else None

    async def _write_together(self, writes: list[_Write]) -> list[Any]:
        try:
            async with self._database.write() as session:
                locked = dict(await self._lock(session, [it.key for it in writes], wait=False))
                return [
                    await asyncio.create_task(change(locked.pop(key)), context=context)
                    if key in locked
                    else _ALONE
                    for key, change, context in writes
                ]
        except Exception:
            if len(writes) == 1:
                raise
            return [_ALONE] * len(writes)
