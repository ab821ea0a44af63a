"""Version the settings"""

import sqlalchemy as sa
from alembic import op

revision = "agent_010"
down_revision = "agent_009"


def upgrade() -> None:
    op.create_table(
        "agent_settings_versions",
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("file", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("console", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("restored_from", sa.Integer(), nullable=True),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("changes", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("changed_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("account", "version", name=op.f("pk_agent_settings_versions")),
    )
    op.add_column("agent_runs", sa.Column("settings_version", sa.Integer(), nullable=True))
