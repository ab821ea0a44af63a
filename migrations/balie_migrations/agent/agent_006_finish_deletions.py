"""Keep a deleted message's words until their copies are gone"""

import sqlalchemy as sa
from alembic import op

revision = "agent_006"
down_revision = "agent_005"


def upgrade() -> None:
    op.create_table(
        "agent_deletions",
        sa.Column(
            "message_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"],
            ["agent_messages.id"],
            name=op.f("fk_agent_deletions_message_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_agent_deletions")),
    )
