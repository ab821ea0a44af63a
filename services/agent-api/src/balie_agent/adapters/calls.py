"""Tells a request that never left from one whose outcome is not known."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx

from balie_agent.whatsapp.ports import NotReached, Unconfirmed

_NEVER_LEFT = (
    httpx.ConnectError,
    httpx.ConnectTimeout,
    httpx.PoolTimeout,
    httpx.ProxyError,
    httpx.UnsupportedProtocol,
    httpx.InvalidURL,
)


def new_client() -> httpx.AsyncClient:
    """`calling` sets the deadline. A connection is dropped before a server is likely to drop it."""
    limits = httpx.Limits(max_keepalive_connections=32, keepalive_expiry=4)
    return httpx.AsyncClient(timeout=httpx.Timeout(None, connect=5), limits=limits)


@asynccontextmanager
async def calling(who: str, seconds: float) -> AsyncIterator[None]:
    """The errors name no URL, as one can hold a secret."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except _NEVER_LEFT as error:
        raise NotReached(f"{who} could not be reached ({type(error).__name__}).") from error
    except (httpx.HTTPError, TimeoutError) as error:
        raise Unconfirmed(f"{who} did not answer ({type(error).__name__}).") from error
