"""The index in PostgreSQL with pgvector: a table for each collection, in the schema `balie_index`.

The tables are derived data, made here and not by a migration. Row 0 holds the checkpoint.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import asyncpg
from pgvector import SparseVector
from pgvector.asyncpg import register_vector

from balie_kit.errors import Misconfigured, Unavailable
from balie_kit.postgres import Server, for_one_transaction
from balie_rag.index.ports import IndexPoint, IndexQuery

_SPARSE_DIMENSIONS = 1_000_000_000  # pgvector's limit
_BUILD_SECONDS = 6 * 3600
_SET_UP_LOCK = 0xBA11E1
_OLDEST_VERSION = [0, 8]  # the first that keeps scanning HNSW until a filter is satisfied


class PgvectorIndex:
    def __init__(
        self, server: Server, pool: asyncpg.Pool, schema: str, dimensions: int, graph_after: int
    ) -> None:
        self._server = server
        self._pool = pool
        self._schema = schema
        self._dimensions = dimensions
        self._graph_after = graph_after

    @classmethod
    async def connect(
        cls, server: Server, dimensions: int, graph_after: int = 1500
    ) -> "PgvectorIndex":
        schema = await _set_up(server)
        pool = await asyncpg.create_pool(
            connect=lambda *_, **__: server.connect(_settings(schema)),
            min_size=1,
            max_size=6,
            init=lambda connection: register_vector(connection, schema=schema),
            reset=_leave_as_is,
        )
        return cls(server, pool, schema, dimensions, graph_after)

    async def checkpoint(self, collection: str) -> str | None:
        rows = await self._fetch(f"SELECT checkpoint FROM {_table(collection)} WHERE id = 0")
        return rows[0][0] if rows else None

    async def set_checkpoint(self, collection: str, checkpoint: str) -> None:
        statement = f"""INSERT INTO {_table(collection)} (id, checkpoint) VALUES (0, $1)
            ON CONFLICT (id) DO UPDATE SET checkpoint = $1"""
        await self._insert(collection, statement, [(checkpoint,)])

    async def add(self, collection: str, points: Sequence[IndexPoint]) -> None:
        statement = f"""INSERT INTO {_table(collection)} (id, dense, terms, weights, tags)
            VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING"""
        rows = await asyncio.to_thread(lambda: [_row(point) for point in points])
        await self._insert(collection, statement, rows)

    async def remove(self, collection: str, ids: Sequence[int]) -> None:
        await self._fetch(f"DELETE FROM {_table(collection)} WHERE id = ANY($1)", ids)

    async def search(self, collection: str, query: IndexQuery) -> set[int]:
        allowed = "".join(f" AND tags && ${3 + number}" for number in range(len(query.filter)))
        select = f"SELECT id FROM {_table(collection)} WHERE id > 0{allowed}"

        async def best(order: str, by: object, *more: object) -> list[Any]:
            statement = f"{select} {order} LIMIT $2"
            return await self._fetch(statement, by, query.limit, *query.filter, *more)

        async def nearest() -> list[Any]:
            rows = await best("ORDER BY dense <#> $1", query.vector)
            if len(rows) < query.limit:
                # Under a narrow filter the graph can give up early. No index serves `+ 0`.
                rows = await best("ORDER BY (dense <#> $1) + 0", query.vector)
            return rows

        by_terms = best(
            f"AND terms && ${3 + len(query.filter)} ORDER BY weights <#> $1",
            _sparse(query.term_weights.items()),
            query.leading_terms,
        )
        return {row[0] for rows in await asyncio.gather(nearest(), by_terms) for row in rows}

    async def count(self, collection: str) -> int:
        rows = await self._fetch(f"SELECT count(*) FROM {_table(collection)} WHERE id > 0")
        return rows[0][0] if rows else 0

    async def drop(self, collection: str) -> None:
        await self._fetch(f"DROP TABLE {_table(collection)}")

    async def optimize(self, collection: str) -> None:
        table, graph = _table(collection), _table(f"{collection}_graph")
        is_built = "SELECT 1 FROM pg_index WHERE indexrelid = to_regclass($1) AND indisvalid"
        if await self._fetch(is_built, graph) or await self.count(collection) < self._graph_after:
            return
        async with self._connection() as guard, guard.transaction():
            await guard.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            if not await guard.fetchval("SELECT pg_try_advisory_xact_lock(hashtext($1))", graph):
                return
            is_needed = not await guard.fetch(is_built, graph)
            await guard.execute("SELECT")  # ends that query's snapshot, which the build waits for
            if is_needed:
                await self._build_graph(table, graph)

    async def _build_graph(self, table: str, graph: str) -> None:
        """Outside any transaction, where a pooler keeps no `search_path`."""
        table, operators = f"balie_index.{table}", f"{_table(self._schema)}.halfvec_ip_ops"
        settings = {"maintenance_work_mem": "256MB", "statement_timeout": "0"}
        connection = await self._server.connect(settings)
        try:
            for statement in (
                # A build that was cut short leaves an invalid index behind.
                f"DROP INDEX CONCURRENTLY IF EXISTS balie_index.{graph}",
                f"ANALYZE {table}",
                f"CREATE INDEX CONCURRENTLY {graph} ON {table} USING hnsw (dense {operators})",
            ):
                await connection.execute(statement, timeout=_BUILD_SECONDS)
        finally:
            await connection.close()

    async def ping(self) -> None:
        await self._fetch("SELECT 1")

    async def close(self) -> None:
        await self._pool.close()

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[asyncpg.Connection]:
        try:
            async with self._pool.acquire(timeout=30) as connection:
                try:
                    if await self._server.is_pooled():
                        async with connection.transaction():
                            await connection.execute(for_one_transaction(_settings(self._schema)))
                            yield connection
                    else:
                        yield connection
                except TimeoutError:  # the other connections are likely to be as silent
                    connection.terminate()
                    await self._pool.expire_connections()
                    raise
        except (asyncpg.PostgresError, asyncpg.InterfaceError, OSError) as error:
            raise Unavailable("The pgvector index is unavailable. Try again.") from error

    async def _fetch(self, statement: str, *arguments: object) -> list[Any]:
        """A table that is missing counts as empty."""
        async with self._connection() as connection:
            with suppress(asyncpg.UndefinedTableError):
                return list(await connection.fetch(statement, *arguments))
        return []

    async def _insert(self, collection: str, statement: str, rows: Sequence[Any]) -> None:
        table = _table(collection)
        async with self._connection() as connection:
            if await connection.fetchval("SELECT to_regclass($1) IS NULL", table):
                await connection.execute(f"""
                    CREATE TABLE {table} (
                        id bigint PRIMARY KEY, dense halfvec({self._dimensions}), terms integer[],
                        weights sparsevec, tags text[], checkpoint text
                    ) WITH (toast_tuple_target = 8000);
                    CREATE INDEX ON {table} USING gin (terms) WITH (gin_pending_list_limit = 256);
                    CREATE INDEX ON {table} USING gin (tags) WITH (gin_pending_list_limit = 256)
                """)
            await connection.executemany(statement, rows)


def _settings(schema: str) -> dict[str, str]:
    return {
        "search_path": f"balie_index, {_table(schema)}",
        "hnsw.iterative_scan": "relaxed_order",
        "hnsw.ef_search": "100",
        # The best plan depends on how many chunks this very filter matches.
        "plan_cache_mode": "force_custom_plan",
        "jit": "off",
    }


async def _set_up(server: Server) -> str:
    """Returns the schema that the extension is in."""
    connection = await server.connect()
    try:
        await connection.execute(f"""
            SELECT pg_advisory_xact_lock({_SET_UP_LOCK});
            CREATE EXTENSION IF NOT EXISTS vector;
            CREATE SCHEMA IF NOT EXISTS balie_index
        """)
        version, schema = await connection.fetchrow(
            "SELECT extversion, nspname FROM pg_extension"
            " JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'vector'"
        )
    except asyncpg.PostgresError as error:
        raise Misconfigured(
            "BALIE_INDEX=pgvector needs the `vector` extension and the right to create a schema."
            f" PostgreSQL says: {error}"
        ) from None
    finally:
        await connection.close()
    if [int(number) for number in version.split(".")[:2]] < _OLDEST_VERSION:
        raise Misconfigured(f"Balie needs pgvector 0.8 or later; this database has {version}.")
    return str(schema)


async def _leave_as_is(_connection: asyncpg.Connection) -> None:
    """Saves the round trip in which asyncpg would reset a connection that nothing has changed."""


def _table(collection: str) -> str:
    return '"' + collection.replace('"', '""') + '"'


def _row(point: IndexPoint) -> tuple[Any, ...]:
    terms = point.terms.tolist()
    weights = _sparse(zip(terms, point.weights.tolist(), strict=True))
    return point.id, point.vector, terms, weights, point.tags


def _sparse(weights: Iterable[tuple[int, float]]) -> SparseVector:
    folded: dict[int, float] = defaultdict(float)
    for term, weight in weights:
        folded[term % _SPARSE_DIMENSIONS] += weight
    return SparseVector(dict(folded), _SPARSE_DIMENSIONS)
