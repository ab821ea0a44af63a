"""Version steps, and keep what a run cited or offered"""

import sqlalchemy as sa
from alembic import op

revision = "agent_002"
down_revision = "agent_001"


def upgrade() -> None:
    op.add_column(
        "agent_steps", sa.Column("version", sa.Integer(), server_default="1", nullable=False)
    )
    for name in ("options", "passages"):
        column = sa.Column(name, sa.JSON(none_as_null=True), server_default="[]", nullable=False)
        op.add_column("agent_runs", column)
