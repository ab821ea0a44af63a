"""Lease effects and index waiting runs"""

import sqlalchemy as sa
from alembic import op

revision = "agent_003"
down_revision = "agent_002"


def upgrade() -> None:
    with op.batch_alter_table("agent_effects") as batch_op:
        batch_op.add_column(sa.Column("lease_until", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("fence", sa.Integer(), server_default="0", nullable=False))
        batch_op.add_column(
            sa.Column("recoveries", sa.Integer(), server_default="0", nullable=False)
        )

    with op.batch_alter_table("agent_runs") as batch_op:
        batch_op.create_index(
            batch_op.f("ix_agent_runs_account_principal_not_before_id"),
            ["account", "principal", "not_before", "id"],
            sqlite_where=sa.text("status = 'pending'"),
            postgresql_where=sa.text("status = 'pending'"),
        )
