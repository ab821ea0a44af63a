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
_CALLER = "balie.caller"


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


class RequireRole:
    """The dependency that guards a route."""

    def __init__(self, *roles: Role) -> None:
        self.roles = roles

    async def __call__(
        self,
        request: Request,
        credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
    ) -> Caller:
        caller: Caller | None = request.scope.get(_CALLER)
        if caller is None:
            guard: Guard = request.app.state.guard
            secret = credentials.credentials if credentials else None
            caller = request.scope[_CALLER] = await guard.admit(request, secret)
        if caller.role not in self.roles:
            needed = " or ".join(self.roles)
            raise Forbidden(f"This needs the role {needed}; yours is {caller.role}.")
        return caller

    async def admit_early(self, request: Request) -> Caller:
        """Before the body is read. The request is still counted once."""
        return await self(request, await _bearer(request))


def guard_of(route: object) -> RequireRole | None:
    dependant = getattr(route, "dependant", None)
    calls = (each.call for each in dependant.dependencies) if dependant else ()
    return next((call for call in calls if isinstance(call, RequireRole)), None)


AnyCaller = Annotated[Caller, Depends(RequireRole("admin", "support", "service"))]
StaffCaller = Annotated[Caller, Depends(RequireRole("admin", "support"))]
AdminCaller = Annotated[Caller, Depends(RequireRole("admin"))]
