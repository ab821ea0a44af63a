"""Count conversations and record outages"""

import sqlalchemy as sa
from alembic import op

revision = "agent_009"
down_revision = "agent_008"


def upgrade() -> None:
    op.create_table(
        "agent_outages",
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("tried_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("account", "service", name=op.f("pk_agent_outages")),
    )
    op.create_table(
        "agent_episodes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("as_of", sa.DateTime(timezone=True), nullable=True),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("customer_id", sa.Text(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("over_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("back_by", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ending", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("first_reply_seconds", sa.Integer(), nullable=True),
        sa.Column("is_waiting", sa.Boolean(), nullable=False),
        sa.Column("first_run_id", sa.Text(), nullable=True),
        sa.Column("cost_usd", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["agent_conversations.id"],
            name=op.f("fk_agent_episodes_conversation_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_agent_episodes")),
    )
    for columns in (
        ["account", "started_at"],
        ["conversation_id", "as_of"],
        ["customer_id", "started_at"],
    ):
        op.create_index(f"ix_agent_episodes_{'_'.join(columns)}", "agent_episodes", columns)

    op.create_table(
        "agent_state_changes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["agent_conversations.id"],
            name=op.f("fk_agent_state_changes_conversation_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_agent_state_changes")),
    )
    op.create_index(
        "ix_agent_state_changes_conversation_id", "agent_state_changes", ["conversation_id"]
    )
    # Of the past, only how each conversation stands now is known.
    op.execute(
        """
        INSERT INTO agent_state_changes (conversation_id, state, cause, at)
        SELECT id, 'waiting', 'other', waiting_since FROM agent_conversations
        WHERE state != 'bot' AND waiting_since IS NOT NULL
        UNION ALL SELECT id, 'human', 'taken_over', active_at FROM agent_conversations
        WHERE state = 'human'
        """
    )

    op.create_table(
        "agent_feedback",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("helped", sa.Boolean(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["agent_runs.id"], name=op.f("fk_agent_feedback_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("pk_agent_feedback")),
    )
    op.add_column("agent_daily_spend", sa.Column("reached_cap_usd", sa.BigInteger(), nullable=True))
    op.add_column("agent_whatsapp_holds", sa.Column("reason", sa.Text(), nullable=True))
