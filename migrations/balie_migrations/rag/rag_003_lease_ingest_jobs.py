"""Lease ingest jobs"""

import sqlalchemy as sa
from alembic import op

revision = "rag_003"
down_revision = "rag_002"


def upgrade() -> None:
    with op.batch_alter_table("rag_jobs") as batch_op:
        batch_op.add_column(sa.Column("lease_until", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(
            sa.Column("recoveries", sa.Integer(), server_default="0", nullable=False)
        )
