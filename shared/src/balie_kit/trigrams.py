"""Finds rows by any part of a word, with an index of every three characters in a row.

SQLite's FTS5 makes that index, and on PostgreSQL it is a GIN index over built-in functions, since
a hosted server may allow no extension and a backup holds only tables. Both give candidates, which
must be checked against the text. What is here shapes stored indexes: a change needs a migration.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    and_,
    column,
    literal_column,
    or_,
    select,
    table,
)
from sqlalchemy.dialects.postgresql import ARRAY

from balie_kit.columns import SafeText
from balie_kit.language import fold

Trigrams = Sequence[str]
_PAGES_A_STEP = 200  # some tens of milliseconds, for which other writers wait
# Two bytes a level, so this is well short of the 2,000 levels that FTS5 can read back.
_LONGEST_STRUCTURE = 3000


def words_in(texts: Iterable[str | None]) -> list[str]:
    """Each once, without case or accents. Punctuation stays, so that `xz-77` can be found."""
    written = dict.fromkeys(" ".join(filter(None, texts)).split())
    plain = " ".join(map(fold, written)).casefold()
    return list(dict.fromkeys(plain.split()))


def trigrams_of(words: Iterable[str]) -> Trigrams:
    return list({word[at : at + 3]: None for word in words for at in range(len(word) - 2)})


@dataclass(frozen=True)
class TrigramIndex:
    """Over the column `words` of a table with an integer `id`. The words hold no line break."""

    table: str

    @property
    def _fts(self) -> str:
        # Without the service's prefix, so that it is not taken for a table of data.
        return f"trigrams_{self.table}"

    @property
    def _as_array(self) -> str:
        cut = r"regexp_replace(substr({}.words, {}), '...', E'\\&\n', 'g')"
        thirds = " || chr(10) || ".join(cut.format(self.table, start) for start in (1, 2, 3))
        return f'(string_to_array({thirds}, chr(10)) COLLATE "C")'

    def create(self, connection: Connection) -> None:
        """Takes in the rows that are there, and from then on follows the table by itself."""
        is_sqlite = connection.dialect.name == "sqlite"
        for statement in self._for_sqlite() if is_sqlite else self._for_postgres():
            connection.exec_driver_sql(statement)

    def _for_postgres(self) -> list[str]:
        name = f"ix_{self.table}_trigrams"
        return [
            # Every search reads the whole list of pending entries.
            f"CREATE INDEX {name} ON {self.table} USING gin ({self._as_array})"
            " WITH (gin_pending_list_limit = 512)",
            # ANALYZE would cut up 30,000 rows each time, to no use.
            f"ALTER INDEX {name} ALTER COLUMN 1 SET STATISTICS 0",
        ]

    def _for_sqlite(self) -> list[str]:
        fts, table = self._fts, self.table
        add = f"INSERT INTO {fts} (rowid, words) VALUES (new.id, new.words);"
        drop = f"INSERT INTO {fts} ({fts}, rowid, words) VALUES ('delete', old.id, old.words);"
        note = f"INSERT INTO {fts}_removals VALUES (NULL);"
        return [
            f"CREATE VIRTUAL TABLE IF NOT EXISTS {fts} USING fts5(words, content={table},"
            " content_rowid=id, tokenize='trigram case_sensitive 1', detail=none, columnsize=0)",
            f"CREATE TABLE IF NOT EXISTS {fts}_removals (id INTEGER PRIMARY KEY AUTOINCREMENT)",
            f"INSERT INTO {fts} ({fts}) VALUES ('rebuild')",
            f"CREATE TRIGGER {fts}_insert AFTER INSERT ON {table} BEGIN {add} END",
            f"CREATE TRIGGER {fts}_update AFTER UPDATE ON {table} BEGIN {drop} {add} END",
            f"CREATE TRIGGER {fts}_delete AFTER DELETE ON {table} BEGIN {drop} {note} END",
        ]

    def candidates(
        self, is_sqlite: bool, needs: Sequence[Sequence[Trigrams]]
    ) -> ColumnElement[bool]:
        """Rows that have, for each of `needs`, all the trigrams of one of its alternatives."""
        if is_sqlite:
            wanted = " AND ".join(
                "(" + " OR ".join(" AND ".join(map(_quoted, each)) for each in need) + ")"
                for need in needs
            )
            rows = select(column("rowid", Integer)).select_from(table(self._fts))
            return literal_column(f"{self.table}.id").in_(
                rows.where(column(self._fts, SafeText).op("MATCH")(wanted))
            )
        held = literal_column(self._as_array, ARRAY(SafeText))
        return and_(*(or_(*(held.contains(list(each)) for each in need)) for need in needs))

    # SQLite only marks a deleted row in its index. The rest rewrites the index without such rows.

    def last_removal(self, connection: Connection) -> int | None:
        return connection.exec_driver_sql(f"SELECT max(id) FROM {self._fts}_removals").scalar()

    def begin_purge(self, connection: Connection) -> None:
        """SQLite 3.40 adds levels with each purge and never drops them, until the index breaks."""
        fts = self._fts
        structure = connection.exec_driver_sql(f"SELECT block FROM {fts}_data WHERE id = 10")
        if len(structure.scalar_one()) > _LONGEST_STRUCTURE:
            connection.exec_driver_sql(f"INSERT INTO {fts} ({fts}) VALUES ('rebuild')")
        self._merge(connection, -_PAGES_A_STEP)

    def go_on_purging(self, connection: Connection, up_to: int) -> bool:
        """Returns whether there is more to do. `up_to` was the last removal when it began."""
        if self._merge(connection, _PAGES_A_STEP):
            return True
        connection.exec_driver_sql(f"DELETE FROM {self._fts}_removals WHERE id <= ?", (up_to,))
        return False

    def _merge(self, connection: Connection, pages: int) -> bool:
        run, fts = connection.exec_driver_sql, self._fts
        before: int = run("SELECT total_changes()").scalar_one()
        run(f"INSERT INTO {fts} ({fts}, rank) VALUES ('merge', ?)", (pages,))
        return bool(run("SELECT total_changes()").scalar_one() > before + 1)


def _quoted(trigram: str) -> str:
    return '"' + trigram.replace('"', '""') + '"'
