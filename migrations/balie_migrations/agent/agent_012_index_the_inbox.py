"""Index the inbox"""

import re
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

from balie_kit.trigrams import TrigramIndex, words_in

revision = "agent_012"
down_revision = "agent_011"

_CUSTOMERS = sa.text(
    """
    SELECT v.id, c.phone, c.name, c.email, c.external_id
    FROM agent_conversations v JOIN agent_customers c ON c.id = v.customer_id
    WHERE v.id > :after ORDER BY v.id LIMIT 500
    """
)
_SAID = sa.text(
    """
    SELECT m.conversation_id, m.text, a.filename
    FROM agent_messages m LEFT JOIN agent_attachments a ON a.message_id = m.id
    WHERE m.conversation_id > :after AND m.conversation_id <= :last AND m.kind != 'event'
    """
)
_BRAZILIAN_MOBILE = re.compile(r"^(55\d\d)9?([6-9]\d{7})$")


def upgrade() -> None:
    op.add_column("agent_conversations", sa.Column("search_mark", sa.BigInteger(), nullable=True))
    _index("agent_conversations", ["search_mark"], "search_mark IS NOT NULL")
    entries = op.create_table(
        "agent_search",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("details", sa.Text(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["agent_conversations.id"],
            name=op.f("fk_agent_search_conversation_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_agent_search")),
        sa.UniqueConstraint("conversation_id", name=op.f("uq_agent_search_conversation_id")),
    )
    _fill(entries)
    TrigramIndex("agent_search").create(op.get_bind())


def _index(table: str, columns: list[str], condition: str | None = None) -> None:
    where = sa.text(condition) if condition else None
    name = f"ix_{table}_{'_'.join(columns)}"
    op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)


def _fill(entries: sa.Table) -> None:
    connection, after = op.get_bind(), ""
    while customers := connection.execute(_CUSTOMERS, {"after": after}).all():
        said, last = defaultdict[str, list[str]](list), customers[-1].id
        for id, *texts in connection.execute(_SAID, {"after": after, "last": last}):
            said[id] += texts
        rows = []
        for id, phone, *names in customers:
            both_forms = _BRAZILIAN_MOBILE.sub(r"\g<1>9\2 \1\2", phone or "")
            details = " ".join(words_in([*names, both_forms]))
            words = " ".join(words_in([details, *said[id]]))
            rows.append({"conversation_id": id, "details": details, "words": words})
        connection.execute(entries.insert(), rows)
        after = last
