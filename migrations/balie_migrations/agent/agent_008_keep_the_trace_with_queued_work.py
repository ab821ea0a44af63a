"""Keep the trace with queued work"""

import sqlalchemy as sa
from alembic import op

revision = "agent_008"
down_revision = "agent_007"


def upgrade() -> None:
    for table in ("agent_downloads", "agent_effects", "agent_inbox", "agent_outbox", "agent_runs"):
        op.add_column(table, sa.Column("traceparent", sa.Text(), nullable=True))
