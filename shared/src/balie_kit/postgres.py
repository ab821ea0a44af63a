"""Connects to PostgreSQL as hosting providers hand it out: by libpq's URL, perhaps by a pooler."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import asyncpg
import certifi
from sqlalchemy import URL

from balie_kit.errors import Misconfigured

_PASSED_ON = """application_name dbname host krbsrvname options passfile password port service
    ssl_max_protocol_version ssl_min_protocol_version sslcert sslcrl sslkey sslmode sslnegotiation
    sslpassword sslrootcert target_session_attrs user""".split()  # noqa: SIM905
# libpq's own tuning, which asyncpg lacks. Balie's time limits do the work of the keepalives.
_LIBPQ_ONLY = """channel_binding client_encoding connect_timeout fallback_application_name
    gssencmode keepalives keepalives_count keepalives_idle keepalives_interval sslcompression sslsni
    tcp_user_timeout""".split()  # noqa: SIM905
_FOR_OTHER_CLIENTS = ("connection_limit", "pgbouncer", "prepared_statement_cache_size", "supa")
_CONNECT_SECONDS = 10
_CANCEL_SECONDS = 3
_CLOSING: set[asyncio.Task[None]] = set()  # the event loop alone would not keep them
_FAILURES = (TimeoutError, asyncpg.PostgresError, asyncpg.InterfaceError)


class Connection(asyncpg.Connection):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.opened_at = time.monotonic()

    async def close(self, *, timeout: float | None = None) -> None:
        """asyncpg's own waits for the end of a cancelled query, which silence never brings.

        The request to cancel it needs a new connection, so that goes on after this returns.
        """
        closing = asyncio.create_task(self._close_or_hang_up())
        _CLOSING.add(closing)
        closing.add_done_callback(_CLOSING.discard)
        await asyncio.wait([closing], timeout=0.2)

    async def _close_or_hang_up(self) -> None:
        try:
            with suppress(OSError, *_FAILURES):
                async with asyncio.timeout(_CANCEL_SECONDS):
                    await super().close()
        finally:
            self.terminate()


class Server:
    """`query_seconds` is kept by the server. Where even that goes unanswered, Balie hangs up."""

    def __init__(self, url: URL, query_seconds: float) -> None:
        self.url = url.set(drivername="postgresql", query=_libpq_options(url))
        self.query_seconds = query_seconds
        self.limits = {
            "statement_timeout": str(round(query_seconds * 1000)),
            # A frozen process must not hold its row locks for ever.
            "idle_in_transaction_session_timeout": "20s",
        }
        self._is_pooled: bool | None = None
        self._doubted_at = 0.0

    async def is_pooled(self) -> bool:
        """A pooler such as PgBouncer keeps no settings or statements between transactions.

        It shows by greeting with a process number of its own making.
        """
        if self._is_pooled is None:
            probe = await _connect(self._arguments() | {"statement_cache_size": 0})
            try:
                pid = await probe.fetchval("SELECT pg_backend_pid()")
                self._is_pooled = pid != probe.get_server_pid()
            except _FAILURES as error:
                raise _unreachable(error) from error
            finally:
                await probe.close()
        return self._is_pooled

    async def connect(self, settings: dict[str, str] | None = None) -> Connection:
        """Behind a pooler the settings are left out; see `for_one_transaction`."""
        if await self.is_pooled():
            return await _connect(self._arguments() | {"statement_cache_size": 0})
        return await _connect(
            self._arguments() | {"server_settings": self.limits | (settings or {})}
        )

    def doubt_connections(self) -> None:
        """After a failover, the connections that lie idle are as dead as the one that showed it."""
        self._doubted_at = time.monotonic()

    def trusts(self, connection: Connection) -> bool:
        return connection.opened_at > self._doubted_at and not connection.is_closed()

    def _arguments(self) -> dict[str, Any]:
        query = self.url.query
        passed = self.url.set(query={key: query[key] for key in query if key in _PASSED_ON})
        return {
            "dsn": address_of(passed),
            "connection_class": Connection,
            "timeout": int(str(query.get("connect_timeout", 0))) or _CONNECT_SECONDS,
            "command_timeout": self.query_seconds + min(2, self.query_seconds),
        }


def for_one_transaction(settings: dict[str, str]) -> str:
    calls = (f"set_config('{name}', {_literal(value)}, true)" for name, value in settings.items())
    return f"SELECT {', '.join(calls)}"


@asynccontextmanager
async def hold_lock(connection: Any, name: str, wait_seconds: int) -> AsyncIterator[None]:
    """By an idle transaction, since a pooler would give a session's lock to someone else.

    It is plain text with no parameters, which leaves no snapshot open to hold up other work.
    """
    limits = (
        f"SET LOCAL statement_timeout = '{wait_seconds}s';"
        "SET LOCAL idle_in_transaction_session_timeout = 0"
    )
    lock = f"SELECT pg_advisory_xact_lock(hashtextextended({_literal(name)}, 0))"
    try:
        try:
            await connection.execute(f"BEGIN; {limits}")
            await connection.execute(lock, timeout=wait_seconds + 2)
        except _FAILURES as error:
            raise _unreachable(error) from error
        yield
    except BaseException:
        connection.terminate()  # which is sure to unlock
        raise
    try:
        await connection.execute("COMMIT")
    except _FAILURES as error:
        connection.terminate()
        raise _unreachable(error) from error


def _literal(value: str) -> str:
    return "E'" + value.replace("\\", "\\\\").replace("'", "''") + "'"


def address_of(url: URL) -> str:
    """With the password. libpq, unlike SQLAlchemy, does not take a plus for a space."""
    base = url.set(query={}).render_as_string(hide_password=False)
    return f"{base}?{urlencode(url.query, quote_via=quote)}" if url.query else base


async def _connect(arguments: dict[str, Any]) -> Connection:
    try:
        connection: Connection = await asyncpg.connect(**arguments)
    except ssl.SSLCertVerificationError as error:
        raise ConnectionError(
            f"PostgreSQL's certificate is not trusted ({error.verify_message}). Name its"
            " authority's file in the URL as `sslrootcert`."
        ) from error
    except _FAILURES as error:
        raise _unreachable(error) from error
    return connection


def _unreachable(error: Exception) -> ConnectionError:
    return ConnectionError(str(error) or "PostgreSQL did not answer in time.")


def _libpq_options(url: URL) -> dict[str, str]:
    options = {
        "sslmode" if key == "ssl" else key: ",".join(values)
        for key, values in url.normalized_query.items()
        if key not in _FOR_OTHER_CLIENTS
    }
    if unknown := sorted(options.keys() - {*_PASSED_ON, *_LIBPQ_ONLY}):
        raise Misconfigured(f"BALIE_DATABASE_URL has the option `{unknown[0]}`, which is unknown.")
    if not options.get("connect_timeout", "0").isdecimal():
        raise Misconfigured("In BALIE_DATABASE_URL, `connect_timeout` must be whole seconds.")
    authority = options.get("sslrootcert")
    # asyncpg cannot bind a channel. Checking the certificate keeps out the same impostor.
    must_verify = options.get("channel_binding") == "require" or authority == "system"
    if must_verify and options.get("sslmode") != "verify-ca":
        options["sslmode"] = "verify-full"
    has_default = Path("~/.postgresql/root.crt").expanduser().exists()
    if authority == "system" or (
        options.get("sslmode") == "verify-full" and not authority and not has_default
    ):
        options["sslrootcert"] = ssl.get_default_verify_paths().cafile or certifi.where()
    for name in ("sslrootcert", "sslcert", "sslkey"):
        if name in options and not Path(options[name]).is_file():
            raise Misconfigured(f"In BALIE_DATABASE_URL, `{name}` names no file: {options[name]}")
    return options
