"""Share one inbox and one table of contacts among all channels"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "agent_004"
down_revision = "agent_003"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    _move_contacts()
    _move_inbox()
    _move_downloads()
    _name_threads()
    _create_outreach()
    _lease_deliveries()


def _text(name: str, nullable: bool = False) -> sa.Column[str]:
    return sa.Column(name, sa.Text(), nullable=nullable)


def _lease_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("lease_until", MOMENT, nullable=True),
        sa.Column("fence", sa.Integer(), server_default="0", nullable=False),
        sa.Column("recoveries", sa.Integer(), server_default="0", nullable=False),
    ]


def _belongs_to(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        [column], [f"{parent}.id"], name=op.f(f"fk_{table}_{column}"), ondelete="CASCADE"
    )


def _index(table: str, *columns: str, where_set: str | None = None) -> None:
    where = sa.text(f"{where_set} IS NOT NULL") if where_set else None
    name = op.f(f"ix_{table}_{'_'.join(columns)}")
    op.create_index(name, table, list(columns), sqlite_where=where, postgresql_where=where)


def _move_contacts() -> None:
    op.create_table(
        "agent_contacts",
        _text("account"),
        _text("channel"),
        _text("address"),
        _text("customer_id"),
        sa.Column("is_current", sa.Boolean(), nullable=False),
        _belongs_to("agent_contacts", "customer_id", "agent_customers"),
        sa.PrimaryKeyConstraint("account", "channel", "address", name=op.f("pk_agent_contacts")),
    )
    _index("agent_contacts", "customer_id")
    for rows in (
        "account, 'whatsapp', user_id, id, TRUE FROM agent_customers WHERE user_id IS NOT NULL",
        "account, 'rest', vouched_as, id, TRUE FROM agent_customers WHERE vouched_as IS NOT NULL",
        # Whoever WhatsApp named by phone alone. Of two such, the newer was the one to be found.
        "account, 'whatsapp', '+' || phone, max(id), TRUE FROM agent_customers"
        " WHERE user_id IS NULL AND vouched_as IS NULL AND phone IS NOT NULL"
        " GROUP BY account, phone",
        "account, 'whatsapp', user_id, customer_id, FALSE FROM agent_whatsapp_former_ids"
        " WHERE TRUE",  # or SQLite would read ON CONFLICT as part of a join
    ):
        op.execute(f"INSERT INTO agent_contacts SELECT {rows} ON CONFLICT DO NOTHING")
    op.drop_table("agent_whatsapp_former_ids")
    with op.batch_alter_table("agent_customers") as table:
        for column in ("user_id", "vouched_as"):
            table.drop_constraint(op.f(f"uq_agent_customers_account_{column}"), type_="unique")
            table.drop_column(column)


def _move_inbox() -> None:
    op.create_table(
        "agent_inbox",
        sa.Column("id", SERIAL, nullable=False),
        _text("key"),
        _text("account"),
        _text("channel"),
        _text("line", nullable=True),
        _text("line_owner", nullable=True),
        _text("kind"),
        _text("lane"),
        _text("body", nullable=True),
        _text("customer_id", nullable=True),
        _text("status"),
        _text("reason", nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", MOMENT, nullable=True),
        sa.Column("received_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_agent_inbox")),
        sa.UniqueConstraint("key", name=op.f("uq_agent_inbox_key")),
        sqlite_autoincrement=True,
    )
    op.execute(
        "INSERT INTO agent_inbox SELECT id, key, account, 'whatsapp', number_id,"
        " business_account_id, kind, lane, body, customer_id, status, reason, attempts, due_at,"
        " received_at FROM agent_whatsapp_inbox"
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute("SELECT setval('agent_inbox_id_seq', max(id)) FROM agent_inbox")
    op.drop_table("agent_whatsapp_inbox")
    _index("agent_inbox", "due_at", where_set="due_at")
    _index("agent_inbox", "lane", "id", where_set="due_at")
    _index("agent_inbox", "customer_id", where_set="customer_id")
    _index("agent_inbox", "received_at", where_set="body")


def _move_downloads() -> None:
    op.create_table(
        "agent_downloads",
        sa.Column("message_id", SERIAL, nullable=False),
        _text("reference"),
        _text("filename", nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", MOMENT, nullable=False),
        *_lease_columns(),
        _belongs_to("agent_downloads", "message_id", "agent_messages"),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_agent_downloads")),
    )
    op.execute(
        "INSERT INTO agent_downloads (message_id, reference, filename, attempts, due_at)"
        " SELECT message_id, media_id, filename, attempts, due_at FROM agent_whatsapp_downloads"
    )
    op.drop_table("agent_whatsapp_downloads")
    _index("agent_downloads", "due_at")


def _name_threads() -> None:
    op.execute("ALTER TABLE agent_conversations RENAME COLUMN number_id TO thread")
    with op.batch_alter_table("agent_conversations") as table:
        table.drop_constraint(op.f("uq_agent_conversations_customer_id_number_id"), type_="unique")
        table.create_unique_constraint(
            op.f("uq_agent_conversations_customer_id_thread"), ["customer_id", "thread"]
        )
    _index("agent_conversations", "account", "channel", "thread", where_set="thread")


def _lease_deliveries() -> None:
    for column in _lease_columns():
        op.add_column("agent_outbox", column)


def _create_outreach() -> None:
    op.create_table(
        "agent_outreach",
        _text("id"),
        _text("account"),
        _text("conversation_id"),
        _text("idempotency_key", nullable=True),
        _text("request_digest"),
        _text("text"),
        sa.Column("details", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("message_id", SERIAL, nullable=True),
        _text("cancelled_because", nullable=True),
        sa.Column("send_at", MOMENT, nullable=False),
        sa.Column("due_at", MOMENT, nullable=True),
        sa.Column("created_at", MOMENT, nullable=False),
        _belongs_to("agent_outreach", "conversation_id", "agent_conversations"),
        _belongs_to("agent_outreach", "message_id", "agent_messages"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_agent_outreach")),
        sa.UniqueConstraint(
            "account", "idempotency_key", name=op.f("uq_agent_outreach_account_idempotency_key")
        ),
    )
    _index("agent_outreach", "account", "send_at")
    _index("agent_outreach", "conversation_id")
    _index("agent_outreach", "message_id")
    _index("agent_outreach", "due_at", where_set="due_at")
