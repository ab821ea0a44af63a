"""Keep the opt-outs of erased customers"""

import sqlalchemy as sa
from alembic import op

revision = "agent_011"
down_revision = "agent_010"


def upgrade() -> None:
    op.create_table(
        "agent_kept_opt_outs",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("salt", sa.Text(), nullable=False),
        sa.Column("opted_out_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("digest", "person", name=op.f("pk_agent_kept_opt_outs")),
        sa.Index("ix_agent_kept_opt_outs_account_salt", "account", "salt"),
    )
