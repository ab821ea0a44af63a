"""Keep the trace with queued work"""

import sqlalchemy as sa
from alembic import op

revision = "rag_005"
down_revision = "rag_004"


def upgrade() -> None:
    op.add_column("rag_jobs", sa.Column("traceparent", sa.Text(), nullable=True))
