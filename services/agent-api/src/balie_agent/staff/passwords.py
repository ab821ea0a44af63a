"""Password hashes: scrypt, on a thread, a few at a time."""

import asyncio
import hashlib
import hmac
import secrets
import unicodedata

from balie_kit.errors import RateLimited

# Five passes over 16 MB: slow to guess at, yet light on a small server's memory.
_COST = (2**14, 8, 5)
_AT_ONCE = 2
_MOST_WAITING = 32


class Passwords:
    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._waiting = 0

    async def hash(self, password: str) -> str:
        salt = secrets.token_hex(16)
        derived = await self._derive(password, salt, *_COST)
        return "$".join(["scrypt", *map(str, _COST), salt, derived])

    async def matches(self, password: str, stored: str | None) -> bool:
        if stored is None:
            await self.hash(password)  # so that an unknown name takes just as long
            return False
        _, n, r, p, salt, expected = stored.split("$")
        derived = await self._derive(password, salt, int(n), int(r), int(p))
        return hmac.compare_digest(derived, expected)

    async def _derive(self, password: str, salt: str, n: int, r: int, p: int) -> str:
        if self._waiting >= _MOST_WAITING:
            raise RateLimited("Too many people are signing in at once. Try again in a minute.")
        typed = unicodedata.normalize("NFKC", password).encode()
        self._waiting += 1
        try:
            async with self._turns:
                derived = await asyncio.to_thread(
                    hashlib.scrypt, typed, salt=salt.encode(), n=n, r=r, p=p, dklen=32
                )
        finally:
            self._waiting -= 1
        return derived.hex()
