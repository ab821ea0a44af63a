"""Merge gaps and remember taught wordings"""

import sqlalchemy as sa
from alembic import op

revision = "agent_005"
down_revision = "agent_004"


def upgrade() -> None:
    op.create_table(
        "agent_merged_gaps",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["agent_runs.id"],
            name=op.f("fk_agent_merged_gaps_run_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("pk_agent_merged_gaps")),
    )
    op.create_index("ix_agent_merged_gaps_label", "agent_merged_gaps", ["label"])

    op.create_table(
        "agent_taught_wordings",
        sa.Column("reference", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("collection", sa.Text(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["agent_runs.id"],
            name=op.f("fk_agent_taught_wordings_run_id"),
            ondelete="SET NULL",
        ),
        sa.PrimaryKeyConstraint("reference", name=op.f("pk_agent_taught_wordings")),
    )
    op.create_index("ix_agent_taught_wordings_run_id", "agent_taught_wordings", ["run_id"])
