"""Gives the databases' planners their statistics.

SQLite's say what the agent's tables will be like, whatever they hold today. With no statistics,
SQLite takes `account = ?` to leave ten rows, and so reads all of an account's customers to find
one. ANALYZE would mend that only until the data outgrows its figures, and takes a status that few
rows have to be as common as the rest. Fixed figures give the same plans on the first day as after a
year.

They also keep SQLite 3.40 from losing rows. Told that `a = ?` leaves few, it answers
`a = ? AND b IN (…) AND id < ?` by a shortcut that is faulty. So an index gets figures only if
SQLite's own guess is far off, and never small ones.
"""

from sqlalchemy import Connection, inspect

_ROWS = 1_000_000
# How many times fewer rows a value of the column leaves. Any other leaves the fewest.
_NARROWS = {"account": 1, "agent": 1, "channel": 1, "principal": 1, "state": 100, "status": 100}
_FEWEST = 100
_PARTIAL_SHARE = 100  # most partial indexes hold open work
_NEARLY_EMPTY = ("agent_deletions", "agent_downloads")  # queues, whose rows go when done
_INDEXES = r"""
    SELECT t.name, i.name, i."unique", i.partial
    FROM sqlite_master AS t, pragma_index_list(t.name) AS i
    WHERE t.type = 'table' AND t.name LIKE 'agent\_%' ESCAPE '\'
"""


def state_statistics(connection: Connection) -> None:
    """Connections that are opened later use them."""
    run = connection.exec_driver_sql
    run("ANALYZE sqlite_master")  # makes the table of statistics, and gathers none
    run(r"DELETE FROM sqlite_stat1 WHERE tbl LIKE 'agent\_%' ESCAPE '\'")
    for table in _NEARLY_EMPTY:
        run("INSERT INTO sqlite_stat1 VALUES (?, NULL, ?)", (table, str(_FEWEST)))
    for table, index, is_unique, is_partial in run(_INDEXES).all():
        columns = run("SELECT name FROM pragma_index_info(?)", (index,)).scalars().all()
        if not is_partial and columns[0] not in _NARROWS:
            continue
        rows = [_ROWS // _PARTIAL_SHARE if is_partial else _ROWS]
        for column in columns:
            rows.append(max(_FEWEST, rows[-1] // _NARROWS.get(column, _ROWS)))
        if is_unique:
            rows[-1] = 1
        run("INSERT INTO sqlite_stat1 VALUES (?, ?, ?)", (table, index, " ".join(map(str, rows))))


def gather_statistics(connection: Connection, service: str) -> None:
    """For PostgreSQL, which would know nothing of a new column until its table had changed much."""
    for table in inspect(connection).get_table_names():
        if table.startswith(f"{service}_"):
            connection.exec_driver_sql(f'ANALYZE "{table}"')
