"""Keep customers in a queue, and save replies"""

import sqlalchemy as sa
from alembic import op

revision = "agent_013"
down_revision = "agent_012"


def upgrade() -> None:
    for name in ("paused_at", "taken_over_at"):
        op.add_column("agent_conversations", sa.Column(name, sa.DateTime(timezone=True)))
    # Until now, it was the last return to the bot that kept an older reply from leaving.
    op.execute(
        "UPDATE agent_conversations SET taken_over_at = returned_at WHERE returned_at IS NOT NULL"
    )
    op.create_index(
        op.f("ix_agent_conversations_paused_at"),
        "agent_conversations",
        ["paused_at"],
        sqlite_where=sa.text("paused_at IS NOT NULL"),
        postgresql_where=sa.text("paused_at IS NOT NULL"),
    )
    op.create_table(
        "agent_saved_replies",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("folded_title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("updated_by", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_agent_saved_replies")),
        sa.UniqueConstraint(
            "account", "folded_title", name=op.f("uq_agent_saved_replies_account_folded_title")
        ),
    )
