"""Calls Shopify's Admin GraphQL API, with a token that is kept fresh and within its rate limit."""

import asyncio
import time
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field

from balie_agent.commerce.ports import Record
from balie_agent.commerce.translation import encrypted, message_of, parsed, required
from balie_agent.config.shop import ShopSettings
from balie_agent.effects.http import Http, HttpReply, HttpRequest, NotSent, is_refusal
from balie_kit.errors import Unavailable

VERSION = "2026-10"
_RENEW_EARLY_SECONDS = 300


class _Token(Record):
    access_token: str
    expires_in: int


class _Problem(Record):
    message: str
    extensions: dict[str, Any] = Field(default_factory=dict)


class _Answer(Record):
    data: dict[str, Any] | None = None
    errors: list[_Problem] = Field(default_factory=list)
    extensions: dict[str, Any] = Field(default_factory=dict)

    def has(self, *codes: str) -> bool:
        return any(each.extensions.get("code") in codes for each in self.errors)

    def seconds_until_affordable(self) -> float:
        cost = self.extensions.get("cost") or {}
        bucket = cost.get("throttleStatus") or {}
        lack = float(cost.get("requestedQueryCost", 50)) - float(
            bucket.get("currentlyAvailable", 0)
        )
        return max(lack / float(bucket.get("restoreRate") or 50), 0.1)


class Client:
    def __init__(self, http: Http, settings: ShopSettings) -> None:
        self._http = http
        what = "https://NAME.myshopify.com"
        url = urlsplit(encrypted(required(settings.url, "url", what)))
        if url.hostname == "admin.shopify.com":
            raise ValueError(f"`url` must be the store's own address, {what}")
        self._origin = f"{url.scheme}://{url.netloc}"
        self._timeout = settings.timeout_seconds
        self._token = settings.token.get_secret_value() if settings.token else ""
        self._grant = None
        if settings.key or settings.secret or not self._token:
            self._grant = {
                "grant_type": "client_credentials",
                "client_id": required(settings.key, "key", "the app's client ID"),
                "client_secret": required(settings.secret, "secret", "the app's client secret"),
            }
        self._renew_at = 0.0
        self._renewing = asyncio.Lock()
        self.served_version = VERSION  # it answers in a later one once ours is retired

    async def call(self, document: str, **variables: Any) -> dict[str, Any]:
        """The `data`. Raises `NotSent` when Shopify certainly did not carry the request out."""
        deadline = time.monotonic() + self._timeout
        while True:
            reply = await self._post({"query": document, "variables": variables})
            if reply.status == 429:
                seconds = 1.0
            elif (answer := _answer(reply)).has("THROTTLED"):
                seconds = answer.seconds_until_affordable()
            else:
                return _data(answer)
            # Half of the time is kept for the call itself.
            if time.monotonic() + seconds > deadline - self._timeout / 2:
                raise NotSent("Shopify is throttling this app.")
            await asyncio.sleep(seconds)

    async def _post(self, body: dict[str, Any], stale: str | None = None) -> HttpReply:
        token = await self._fresh_token(stale)
        url = f"{self._origin}/admin/api/{VERSION}/graphql.json"
        headers = {"X-Shopify-Access-Token": token}
        reply = await self._http.send(HttpRequest("POST", url, self._timeout, headers, body=body))
        if reply.status == 401 and self._grant and stale is None:  # it was revoked early
            return await self._post(body, stale=token)
        self.served_version = reply.headers.get("x-shopify-api-version", self.served_version)
        return reply

    async def _fresh_token(self, stale: str | None) -> str:
        async with self._renewing:
            if self._grant and (self._token == stale or time.time() >= self._renew_at):
                try:
                    token = await self._new_token(self._grant)
                except Unavailable as error:
                    raise NotSent(str(error)) from error
                self._token = token.access_token
                self._renew_at = time.time() + token.expires_in - _RENEW_EARLY_SECONDS
            return self._token

    async def _new_token(self, grant: dict[str, str]) -> _Token:
        url = f"{self._origin}/admin/oauth/access_token"
        reply = await self._http.send(HttpRequest("POST", url, self._timeout, form=grant))
        if reply.status != 200:
            cause = message_of(reply, "error_description", "error", "errors")
            raise Unavailable(f"Shopify gives no token for the app's ID and secret: {cause}")
        return parsed(_Token, reply.body, "token")


def _answer(reply: HttpReply) -> _Answer:
    if reply.status != 200:
        failure = NotSent if is_refusal(reply) else Unavailable
        raise failure(f"Shopify answered {message_of(reply, 'errors')}")
    return parsed(_Answer, reply.body, "answer")


def _data(answer: _Answer) -> dict[str, Any]:
    if not answer.errors and answer.data:
        return answer.data
    cause = answer.errors[0].message[:300] if answer.errors else "nothing"
    # Denied with no data at all means that nothing ran. With data, only a field was withheld.
    ran_nothing = answer.has("ACCESS_DENIED") and not any((answer.data or {}).values())
    raise (NotSent if ran_nothing else Unavailable)(f"Shopify answered: {cause}")
