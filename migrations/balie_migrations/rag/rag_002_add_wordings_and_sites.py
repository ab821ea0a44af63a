"""Add wordings and sites"""

import sqlalchemy as sa
from alembic import op

revision = "rag_002"
down_revision = "rag_001"


def upgrade() -> None:
    op.create_table(
        "rag_sites",
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("fields", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("include", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("exclude", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("max_pages", sa.Integer(), nullable=False),
        sa.Column("deleted_pages", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("refresh_hours", sa.Double(), nullable=True),
        sa.Column("next_refresh_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["rag_collections.id"], name=op.f("fk_rag_sites_collection_id")
        ),
        sa.PrimaryKeyConstraint("collection_id", "url", name=op.f("pk_rag_sites")),
    )
    op.create_index("ix_rag_sites_next_refresh_at", "rag_sites", ["next_refresh_at"])

    op.create_table(
        "rag_wordings",
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("reference", sa.Text(), nullable=False),
        sa.Column("section", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("embedder", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id", "document_id"],
            ["rag_documents.collection_id", "rag_documents.id"],
            name=op.f("fk_rag_wordings_collection_id_document_id"),
        ),
        sa.PrimaryKeyConstraint(
            "collection_id", "document_id", "key", "reference", name=op.f("pk_rag_wordings")
        ),
    )
    op.create_index(
        "ix_rag_wordings_collection_id_reference", "rag_wordings", ["collection_id", "reference"]
    )
