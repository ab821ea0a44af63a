"""Stores a session's new and changed rows with few statements: on PostgreSQL, usually one.

SQLAlchemy's own flush takes a round trip for each table, and orders tables by their relationships,
of which Balie declares none. It is left what is unusual: deletions, bytes and SQL expressions.

Changes go first, then new rows, then what is unusual. So flush in between to point a stored row at
a new one, or to use a deleted row's key again. Changing a row that has vanished is no error.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cache, lru_cache
from typing import Any, NamedTuple

from sqlalchemy import (
    ClauseElement,
    Connection,
    Dialect,
    MetaData,
    Table,
    TypeDecorator,
    bindparam,
    insert,
    inspect,
    orm,
    update,
)

from balie_kit.columns import to_json

Values = dict[str, Any]


class IdOf(NamedTuple):
    """A column's value in a new row: the `id` that another new row has yet to be given."""

    row: Any


class _Change(NamedTuple):
    row: Any
    values: Values


class _Shape(NamedTuple):
    table: Table
    is_new: bool
    columns: tuple[str, ...]

    @property
    def key(self) -> str:
        return next(iter(self.table.primary_key)).name

    @property
    def is_numbered(self) -> bool:
        """The database gives these rows their ids."""
        return self.is_new and self.key not in self.columns


_Group = tuple[_Shape, list[_Change]]
_Tables = dict[Table, list[_Change]]  # parents first


class Session(orm.Session):
    def flush(self, objects: Sequence[Any] | None = None) -> None:
        changed, new = _by_table(self.dirty, _changed_values), _by_table(self.new, _new_values)
        if changed or new:
            self._store_all(changed, new)
        super().flush(objects)

    def _store_all(self, changed: _Tables, new: _Tables) -> None:
        late = {table: new.pop(table) for table in list(new) if any(map(_waits, new[table]))}
        updates = [(_shape(table, False, rows), rows) for table, rows in changed.items()]
        if changed.keys() & new.keys():  # a change may free a unique value for a new row
            self._store(updates)
            updates = []
        self._store(updates + _inserts(new))
        for change in (change for changes in late.values() for change in changes):
            waiting = {k: v.row.id for k, v in change.values.items() if isinstance(v, IdOf)}
            change.values.update(waiting)
        self._store(_inserts(late))

    def _store(self, groups: list[_Group]) -> None:
        if writes := [(shape, changes) for shape, changes in groups if shape.columns]:
            connection = self.connection()
            write = _write_each if connection.dialect.name == "sqlite" else _write_at_once
            for (shape, changes), ids in zip(writes, write(connection, writes), strict=True):
                for change, id in zip(changes, ids or (), strict=False):
                    change.values[shape.key] = id
        for row, values in (change for _, changes in groups for change in changes):
            vars(row).update(values)
            orm.make_transient(row)  # these three make it a stored row with no changes
            orm.make_transient_to_detached(row)
            self.add(row)


def _by_table(rows: Iterable[Any], values_of: Callable[[Any], Values | None]) -> _Tables:
    tables = defaultdict(list)
    for row in rows:
        values = values_of(row)
        if values is not None and not any(map(_is_unusual, values.values())):
            tables[row.__table__].append(_Change(row, values))
    return {table: tables[table] for table in sorted(tables, key=_place)}


def _is_unusual(value: Any) -> bool:
    return isinstance(value, bytes | ClauseElement)


def _waits(change: _Change) -> bool:
    return any(isinstance(value, IdOf) for value in change.values.values())


def _place(table: Table) -> int:
    return _parents_first(table.metadata).index(table)


@cache
def _parents_first(metadata: MetaData) -> list[Table]:
    return metadata.sorted_tables


def _new_values(row: Any) -> Values:
    values, given = {}, vars(row)
    for column in row.__table__.columns:
        value = given.get(column.name)
        if value is None and column.default is not None:
            value = _evaluated(column.default)
        if value is not None or not (column.primary_key or column.server_default):
            values[column.name] = value
    return values


def _changed_values(row: Any) -> Values | None:
    key, *more = row.__table__.primary_key
    before, now = inspect(row).committed_state, vars(row)
    if more or key.name in before:
        return None
    changed = {name: now[name] for name, old in before.items() if now[name] != old}
    stamped = (column for column in row.__table__.columns if changed and column.onupdate)
    return {column.name: _evaluated(column.onupdate) for column in stamped} | changed


def _evaluated(default: Any) -> Any:
    return default.arg(None) if default.is_callable else default.arg


def _shape(table: Table, is_new: bool, changes: list[_Change]) -> _Shape:
    return _Shape(table, is_new, tuple(sorted({name for it in changes for name in it.values})))


def _inserts(new: _Tables) -> list[_Group]:
    groups = defaultdict(list)
    for table, changes in new.items():
        for change in changes:
            groups[_Shape(table, True, tuple(change.values))].append(change)
    return list(groups.items())


def _write_each(connection: Connection, groups: list[_Group]) -> Iterable[Sequence[int] | None]:
    for shape, changes in groups:
        table, key = shape.table, shape.table.c[shape.key]
        if shape.is_numbered:
            numbering = insert(table).returning(key)
            yield [connection.execute(numbering, values).scalar_one() for _, values in changes]
            continue
        if shape.is_new:
            connection.execute(insert(table), [values for _, values in changes])
        else:
            change = update(table).where(key == bindparam("of_row"))
            for row, values in (each for each in changes if each.values):
                connection.execute(change, values | {"of_row": getattr(row, shape.key)})
        yield None


def _write_at_once(connection: Connection, groups: list[_Group]) -> Iterable[Sequence[int] | None]:
    parameters: list[Any] = []
    for shape, changes in groups:
        records = [as_record(shape.table, values) for _, values in changes]
        if shape.is_new:
            parameters.append(to_json(records))
        else:
            parameters.append([getattr(row, shape.key) for row, _ in changes])
            parameters.append([*map(to_json, records)])
    statement = _statement(tuple(shape for shape, _ in groups), connection.dialect)
    return connection.exec_driver_sql(statement, tuple(parameters)).one()


def as_record(table: Table, values: Values) -> Values:
    """In the form from which PostgreSQL's `json_populate_record` makes a row."""
    record = {}
    for name, value in values.items():
        if value is not None and isinstance(kind := table.c[name].type, TypeDecorator):
            value = kind.process_bind_param(value, None)  # type: ignore[arg-type]
        record[name] = value.isoformat() if isinstance(value, date) else value
    return record


@lru_cache(maxsize=512)
def _statement(shapes: tuple[_Shape, ...], dialect: Dialect) -> str:
    """Rows travel as JSON, so that one prepared statement does for any number of them."""
    writes, results, n = [], [], 1
    for shape in shapes:
        table, key, name = shape.table.name, f'"{shape.key}"', f"write_{n}"
        columns = ", ".join(f'"{column}"' for column in shape.columns)
        if shape.is_new:
            rows = f"SELECT {columns} FROM json_populate_recordset(NULL::{table}, ${n})"
            write = f"INSERT INTO {table} ({columns}) {rows}"
        else:  # what a row's own record leaves out stays as it is
            ids = f"${n}::{shape.table.c[shape.key].type.compile(dialect)}[]"
            record = f"(${n + 1}::json[])[array_position({ids}, {table}.{key})]"
            values = f"SELECT {columns} FROM json_populate_record({table}, {record})"
            write = f"UPDATE {table} SET ({columns}) = ({values}) WHERE {key} = ANY({ids})"
        writes.append(f"{name} AS ({write} RETURNING {key})")
        results.append(f"ARRAY(SELECT * FROM {name} ORDER BY 1)" if shape.is_numbered else "NULL")
        n += 1 if shape.is_new else 2
    return f"WITH {', '.join(writes)} SELECT {', '.join(results)}"
