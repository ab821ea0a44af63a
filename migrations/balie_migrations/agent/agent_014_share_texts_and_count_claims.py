"""Store what steps repeat once, and count claims of runs"""

import sqlalchemy as sa
from alembic import op

revision = "agent_014"
down_revision = "agent_013"


def upgrade() -> None:
    op.create_table(
        "agent_shared_texts",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("content", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("used_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_agent_shared_texts"),
    )
    op.create_index(
        "ix_agent_shared_texts_account_used_at", "agent_shared_texts", ["account", "used_at"]
    )
    op.create_table(
        "agent_claim_count",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("claims", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_agent_claim_count"),
    )
