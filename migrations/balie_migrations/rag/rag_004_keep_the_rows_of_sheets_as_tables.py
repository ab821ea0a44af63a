"""Keep the rows of sheets as tables"""

import sqlalchemy as sa
from alembic import op

revision = "rag_004"
down_revision = "rag_003"


def upgrade() -> None:
    op.create_table(
        "rag_tables",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("staff_only", sa.Boolean(), nullable=False),
        sa.Column("is_embedded", sa.Boolean(), nullable=False),
        sa.Column("tags", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("info", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id", "document_id"],
            ["rag_documents.collection_id", "rag_documents.id"],
            name=op.f("fk_rag_tables_collection_id_document_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rag_tables")),
    )
    with op.batch_alter_table("rag_tables", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_rag_tables_collection_id_document_id"),
            ["collection_id", "document_id"],
            unique=False,
        )
