"""Tells a request that never left from one whose outcome is not known."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

import httpx
import structlog

from balie_agent.channels.ports import NotReached, Unconfirmed

log = structlog.get_logger()

UPLOAD_BYTES_A_SECOND = 200_000  # the slowest line that a file is waited for on
NEVER_LEFT = (
    httpx.ConnectError,
    httpx.ConnectTimeout,
    httpx.PoolTimeout,
    httpx.ProxyError,
    httpx.UnsupportedProtocol,
    httpx.InvalidURL,
)


@cache
def tls() -> ssl.SSLContext:
    """One for all clients, since loading the trusted certificates is slow."""
    return httpx.create_ssl_context()


def new_client() -> httpx.AsyncClient:
    """`calling` sets the deadline. A connection is dropped before a server is likely to drop it."""
    limits = httpx.Limits(max_keepalive_connections=32, keepalive_expiry=4)
    return httpx.AsyncClient(timeout=httpx.Timeout(None, connect=5), limits=limits, verify=tls())


@asynccontextmanager
async def calling(who: str, seconds: float) -> AsyncIterator[None]:
    """The errors name no URL, as one can hold a secret."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except NEVER_LEFT as error:
        log.info("call_not_sent", to=who, error=type(error).__name__)
        raise NotReached(f"{who} could not be reached.") from error
    except (httpx.HTTPError, TimeoutError) as error:
        log.info("call_not_answered", to=who, error=type(error).__name__)
        raise Unconfirmed(f"{who} did not answer.") from error
