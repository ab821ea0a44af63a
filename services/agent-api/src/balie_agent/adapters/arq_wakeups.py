"""Wakes workers in other processes through arq. If Redis fails, their sweep finds the work."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

import structlog
from arq import Worker, func
from arq.connections import ArqRedis
from redis.asyncio import ConnectionPool
from redis.exceptions import RedisError

from balie_kit.errors import Misconfigured
from balie_kit.work.ports import Wake

log = structlog.get_logger()

_QUEUE = "balie:wake"
_POLL_SECONDS = 0.02
_RECONNECT_SECONDS = 2
_REDIS_ERRORS = (RedisError, OSError, TimeoutError)


def _dump(job: dict[str, Any]) -> bytes:
    """Not arq's default, pickle, which would let whoever can write to Redis run code here."""
    return json.dumps(job, default=str).encode()


def open_redis(url: str) -> ArqRedis:
    """By redis-py's reading of the URL: arq's leaves a password encoded, and trusts any host."""
    tls = {"ssl_check_hostname": True} if url.lower().startswith("rediss:") else {}
    try:
        pool = ConnectionPool.from_url(url, socket_connect_timeout=2, socket_timeout=5, **tls)
    except ValueError:
        raise Misconfigured("BALIE_REDIS_URL must look like redis://host:6379.") from None
    return ArqRedis(pool, job_serializer=_dump, job_deserializer=json.loads)


class ArqWakeups:
    def __init__(self, url: str) -> None:
        self._redis = open_redis(url)
        self._unsent: dict[str, str] = {}
        self._has_unsent = asyncio.Event()

    def wake(self, queue: str, id: str) -> None:
        """A worker claims all that is due, so of several wake-ups for one queue one is enough."""
        self._unsent[queue] = id
        self._has_unsent.set()

    async def send_forever(self) -> None:
        await self._with_redis(self._send)

    async def receive_forever(self, wake: Wake) -> None:
        async def job(ctx: dict[Any, Any], *arguments: Any, **_: Any) -> None:
            wake(*arguments)

        async def receive(pool: ArqRedis) -> None:
            await Worker(
                [func(job, name="wake")],
                redis_pool=pool,
                queue_name=_QUEUE,
                handle_signals=False,
                poll_delay=_POLL_SECONDS,
                keep_result=0,
                job_timeout=5,
                job_serializer=_dump,
                job_deserializer=json.loads,
            ).async_run()

        await self._with_redis(receive)

    async def _send(self, pool: ArqRedis) -> None:
        while await self._has_unsent.wait():
            self._has_unsent.clear()
            unsent, self._unsent = self._unsent, {}
            async with asyncio.timeout(5):
                for queue, id in unsent.items():
                    await pool.enqueue_job("wake", queue, id, _queue_name=_QUEUE, _expires=60)
            await asyncio.sleep(_POLL_SECONDS)  # workers look no more often than this

    async def _with_redis(self, use: Callable[[ArqRedis], Awaitable[None]]) -> None:
        while True:
            try:
                await self._redis.ping()
                await use(self._redis)
            except _REDIS_ERRORS as error:
                log.warning("redis_unavailable", error=type(error).__name__, cause=str(error))
            finally:
                await self._redis.connection_pool.disconnect()
            await asyncio.sleep(_RECONNECT_SECONDS)
