"""Alembic's entry point. The caller supplies the connection and its transaction."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import TypeDecorator

service = context.config.attributes["service"]


def is_ours(name: str | None, kind: str, _parents: Any) -> bool:
    return kind != "table" or str(name).startswith(f"{service}_")


def render_plain_type(kind: str, item: Any, _context: Any) -> str | Literal[False]:
    """A migration names SQLAlchemy's types, never ours, so that it cannot change later."""
    if kind == "type" and isinstance(item, TypeDecorator):
        return f"sa.{item.impl!r}"
    return False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=context.config.attributes.get("metadata"),
    version_table=f"{service}_schema",
    include_name=is_ours,
    render_item=render_plain_type,
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
