"""Follow Chatwoot statuses"""

import sqlalchemy as sa
from alembic import op

revision = "agent_007"
down_revision = "agent_006"


def upgrade() -> None:
    op.create_table(
        "agent_chatwoot_statuses",
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("as_of", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["agent_conversations.id"],
            name=op.f("fk_agent_chatwoot_statuses_conversation_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("conversation_id", name=op.f("pk_agent_chatwoot_statuses")),
    )
