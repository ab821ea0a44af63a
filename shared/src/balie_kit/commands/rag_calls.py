"""Calls to the RAG API that several commands make."""

import re
import time
from collections.abc import Iterator
from typing import Any

import httpx

from balie_contracts.documents import JobInfo
from balie_kit.commands.connection import ServiceError
from balie_kit.errors import Invalid

_RATE_LIMIT_PAUSE = 2


def collection_path(collection: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", collection, re.ASCII):
        raise Invalid(f"`{collection}` cannot name a collection: use letters, digits, - and _.")
    return f"/v1/collections/{collection}"


def patiently(client: httpx.Client, method: str, path: str, **arguments: Any) -> httpx.Response:
    """Waits out the rate limit, which a large folder can reach."""
    while True:
        try:
            return client.request(method, path, **arguments)
        except ServiceError as error:
            if error.status != 429:
                raise
            time.sleep(_RATE_LIMIT_PAUSE)


def pages(client: httpx.Client, path: str) -> Iterator[dict[str, Any]]:
    cursor: str | None = ""
    while cursor is not None:
        page = patiently(client, "GET", path, params={"cursor": cursor, "limit": 1000}).json()
        yield from page["items"]
        cursor = page["next_cursor"]


def wait_for(client: httpx.Client, path: str, job: JobInfo) -> JobInfo:
    """The job once it has ended, or as it stands a second from now."""
    response = patiently(client, "GET", f"{path}/jobs/{job.id}", params={"wait_seconds": 1})
    return JobInfo.model_validate_json(response.content)
