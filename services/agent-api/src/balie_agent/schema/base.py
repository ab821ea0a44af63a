from typing import Any

from sqlalchemy import text
from sqlalchemy.orm import DeclarativeBase

from balie_kit.columns import COLUMN_TYPES, new_metadata


class Base(DeclarativeBase):
    metadata = new_metadata()
    type_annotation_map = COLUMN_TYPES


def only_where(condition: str) -> dict[str, Any]:
    """The keyword arguments that make an index partial on both databases."""
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}
