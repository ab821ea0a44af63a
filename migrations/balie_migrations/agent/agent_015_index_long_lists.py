"""Index what pages and sweeps look for in a long history"""

import sqlalchemy as sa
from alembic import op

revision = "agent_015"
down_revision = "agent_014"

# The table, the columns, and the one of them that a row must have to be in the index.
_NEW = (
    ("agent_customers", ["account", "created_at"], None),
    ("agent_customers", ["email"], "email"),
    ("agent_customers", ["external_id"], "external_id"),
    ("agent_effects", ["approval", "id"], "approval"),
    ("agent_effects", ["customer_id"], None),
    ("agent_effects", ["status", "id"], None),
    ("agent_effects", ["subject"], None),
    ("agent_episodes", ["as_of", "conversation_id"], None),
    ("agent_messages", ["sent_at"], None),
    ("agent_runs", ["agent", "id"], None),
    ("agent_runs", ["failure_reason", "id"], "failure_reason"),
    ("agent_runs", ["status", "id"], None),
    ("agent_state_changes", ["at"], None),
    ("agent_stored_results", ["created_at"], None),
)


def upgrade() -> None:
    op.drop_index("ix_agent_effects_account_operation_subject")
    op.drop_index("ix_agent_runs_status_not_before")
    for table, columns, required in _NEW:
        where = sa.text(f"{required} IS NOT NULL") if required else None
        name = f"ix_{table}_{'_'.join(columns)}"
        op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)
