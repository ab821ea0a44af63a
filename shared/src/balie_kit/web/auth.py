"""Who is calling. Routes take one of the annotated types at the bottom as a parameter."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from balie_contracts.base import Role
from balie_kit.errors import Forbidden, RateLimited, Unauthenticated
from balie_kit.keys import Caller, KeyStore

SessionLookup = Callable[[Request], Awaitable[Caller | None]]
_bearer = HTTPBearer(auto_error=False, scheme_name="key", description="See `balie keys create`.")


class Guard:
    """Checks keys, and counts each caller's requests in this process minute by minute."""

    def __init__(
        self, keys: KeyStore, requests_per_minute: int, sessions: SessionLookup | None = None
    ) -> None:
        self._keys = keys
        self._limit = requests_per_minute
        self._sessions = sessions
        self._minute = 0
        self._requests: Counter[str] = Counter()

    async def admit(self, request: Request, secret: str | None) -> Caller:
        if secret:
            caller: Caller | None = await self._keys.authenticate(secret)
        else:
            caller = await self._sessions(request) if self._sessions else None
        if caller is None:
            raise Unauthenticated("Send a key, as `Authorization: Bearer <key>`.")
        self._count(caller)
        return caller

    def _count(self, caller: Caller) -> None:
        minute = int(time.monotonic() // 60)
        if minute != self._minute:
            self._minute, self._requests = minute, Counter()
        self._requests[caller.id] += 1
        if self._requests[caller.id] > self._limit:
            raise RateLimited(f"A key may make {self._limit:,} requests a minute.")


def _caller_with(*roles: Role) -> Callable[..., Awaitable[Caller]]:
    async def caller(
        request: Request,
        credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
    ) -> Caller:
        guard: Guard = request.app.state.guard
        found = await guard.admit(request, credentials.credentials if credentials else None)
        if found.role not in roles:
            raise Forbidden(f"This needs the role {' or '.join(roles)}; yours is {found.role}.")
        return found

    return caller


AnyCaller = Annotated[Caller, Depends(_caller_with("admin", "support", "service"))]
StaffCaller = Annotated[Caller, Depends(_caller_with("admin", "support"))]
AdminCaller = Annotated[Caller, Depends(_caller_with("admin"))]
