"""Create the knowledge tables"""

import sqlalchemy as sa
from alembic import op

revision = "rag_001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "rag_collections",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("settings", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("calibration", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("embedder", sa.Text(), nullable=False),
        sa.Column("reembedding", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("documents", sa.Integer(), nullable=False),
        sa.Column("chunks", sa.Integer(), nullable=False),
        sa.Column("terms", sa.BigInteger(), nullable=False),
        sa.Column("customer_chunks", sa.Integer(), nullable=False),
        sa.Column("customer_terms", sa.BigInteger(), nullable=False),
        sa.Column("customer_tokens", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rag_collections")),
        sa.UniqueConstraint("account", "name", name=op.f("uq_rag_collections_account_name")),
    )
    op.create_table(
        "rag_keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("revoked_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rag_keys")),
        sa.UniqueConstraint("digest", name=op.f("uq_rag_keys_digest")),
    )
    op.create_table(
        "rag_spend",
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("usd", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("account", "day", name=op.f("pk_rag_spend")),
    )
    op.create_table(
        "rag_changes",
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("removed_chunks", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["rag_collections.id"], name=op.f("fk_rag_changes_collection_id")
        ),
        sa.PrimaryKeyConstraint("collection_id", "revision", name=op.f("pk_rag_changes")),
    )
    op.create_table(
        "rag_documents",
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("lang", sa.Text(), nullable=True),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("fields", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("chunks", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("origin", sa.Text(), nullable=True),
        sa.Column("upload_fields", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("file_digest", sa.Text(), nullable=True),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("parts", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["rag_collections.id"], name=op.f("fk_rag_documents_collection_id")
        ),
        sa.PrimaryKeyConstraint("collection_id", "id", name=op.f("pk_rag_documents")),
    )
    with op.batch_alter_table("rag_documents", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_rag_documents_collection_id_source"),
            ["collection_id", "source"],
            unique=False,
        )

    op.create_table(
        "rag_jobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("options", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("fence", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("available_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("progress", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("error_kind", sa.Text(), nullable=True),
        sa.Column("document_ids", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["rag_collections.id"], name=op.f("fk_rag_jobs_collection_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rag_jobs")),
    )
    with op.batch_alter_table("rag_jobs", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_rag_jobs_collection_id_id"), ["collection_id", "id"], unique=False
        )
        batch_op.create_index(batch_op.f("ix_rag_jobs_finished_at"), ["finished_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_rag_jobs_status_id"), ["status", "id"], unique=False)

    op.create_table(
        "rag_terms",
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("term", sa.Integer(), nullable=False),
        sa.Column("chunks", sa.Integer(), nullable=False),
        sa.Column("customer_chunks", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["rag_collections.id"], name=op.f("fk_rag_terms_collection_id")
        ),
        sa.PrimaryKeyConstraint("collection_id", "term", name=op.f("pk_rag_terms")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "rag_url_sources",
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("fields", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("refresh_hours", sa.Double(), nullable=True),
        sa.Column("next_refresh_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["rag_collections.id"], name=op.f("fk_rag_url_sources_collection_id")
        ),
        sa.PrimaryKeyConstraint("collection_id", "url", name=op.f("pk_rag_url_sources")),
    )
    with op.batch_alter_table("rag_url_sources", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_rag_url_sources_next_refresh_at"), ["next_refresh_at"], unique=False
        )

    op.create_table(
        "rag_chunks",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("staff_only", sa.Boolean(), nullable=False),
        sa.Column("tokens", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("section", sa.Text(), nullable=True),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("page", sa.Integer(), nullable=True),
        sa.Column("lang", sa.Text(), nullable=True),
        sa.Column("fields", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("tags", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("terms", sa.LargeBinary(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.Column("windows", sa.LargeBinary(), nullable=False),
        sa.Column("window_vectors", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id", "document_id"],
            ["rag_documents.collection_id", "rag_documents.id"],
            name=op.f("fk_rag_chunks_collection_id_document_id"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rag_chunks")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("rag_chunks", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_rag_chunks_collection_id_digest"),
            ["collection_id", "digest"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("ix_rag_chunks_collection_id_document_id_id"),
            ["collection_id", "document_id", "id"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("ix_rag_chunks_collection_id_revision_id"),
            ["collection_id", "revision", "id"],
            unique=False,
        )

    op.create_table(
        "rag_uploads",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id"], ["rag_jobs.id"], name=op.f("fk_rag_uploads_job_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", name=op.f("pk_rag_uploads")),
    )
