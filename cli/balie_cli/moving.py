"""Copies a service's SQLite database into PostgreSQL, table by declared table."""

from alembic import command
from sqlalchemy import Connection, MetaData, Table, func, insert, select, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.schema import AddConstraint, DropConstraint

from balie_kit.errors import Invalid
from balie_migrations import Service, alembic_config, declared_schema

_ROWS_AT_ONCE = 1000
_BYTES_AT_ONCE = 16_000_000


def copy_service(service: Service, source: Connection, target: Connection) -> None:
    """`source` is up to date. `target` has none of its tables, and is in a transaction."""
    command.upgrade(alembic_config(service, target), "head")
    tables = declared_schema(service).tables
    made = MetaData()
    made.reflect(target, only=list(tables))
    # Rows may refer to later ones. Adding the keys again afterwards checks them all.
    keys = [key for table in made.tables.values() for key in table.foreign_key_constraints]
    for key in keys:
        target.execute(DropConstraint(key))
    for table in tables.values():
        try:
            _copy_rows(table, source, target)
        except DBAPIError as error:
            raise Invalid(f"PostgreSQL refuses a row of {table.name}: {error.orig}") from None
        _continue_numbering(table, source, target)
    for key in keys:
        target.execute(AddConstraint(key))
    target.execute(text(f"ANALYZE {', '.join(tables)}"))


def _copy_rows(table: Table, source: Connection, target: Connection) -> None:
    target.execute(table.delete())  # what a migration put in it is in the source as well
    batch, size = [], 0
    for row in source.execute(select(table)):
        batch.append(dict(zip(table.columns.keys(), row, strict=True)))
        size += sum(len(value) for value in row if isinstance(value, str | bytes))
        if len(batch) == _ROWS_AT_ONCE or size > _BYTES_AT_ONCE:
            target.execute(insert(table), batch)
            batch, size = [], 0
    if batch:
        target.execute(insert(table), batch)


def _continue_numbering(table: Table, source: Connection, target: Connection) -> None:
    """Also past rows that were deleted, whose ids the search index or a client may still know."""
    if (column := table.autoincrement_column) is None:
        return
    ever = text("SELECT seq FROM sqlite_sequence WHERE name = :name")
    highest = max(
        source.scalar(select(func.max(column))) or 0, source.scalar(ever, {"name": table.name}) or 0
    )
    if highest:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        target.execute(select(func.setval(sequence, highest)))
