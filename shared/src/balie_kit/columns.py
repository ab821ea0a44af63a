"""Column types that behave the same on SQLite and PostgreSQL."""

import json
import secrets
import time
from datetime import UTC, datetime
from decimal import ROUND_CEILING, Decimal
from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    BinaryExpression,
    Boolean,
    DateTime,
    Dialect,
    Integer,
    MetaData,
    Text,
    TypeDecorator,
    bindparam,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.operators import custom_op

from balie_contracts.base import storable

# SQLite only numbers rows by itself for a key declared exactly as INTEGER.
SerialId = BigInteger().with_variant(Integer(), "sqlite")


def new_id(prefix: str) -> str:
    """An unguessable id that sorts by creation time, so that it can serve as a page cursor."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(8)}"


class SafeText(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        cleaned: str | None = storable(value)
        return cleaned


class UtcDateTime(TypeDecorator[datetime]):
    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None


class Usd(TypeDecorator[Decimal]):
    """Model costs as whole 10^-12 dollars: exact, and SQLite can add them without floats."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> int | None:
        if value is None:
            return None
        return int(Decimal(value).scaleb(12).to_integral_value(ROUND_CEILING))

    def process_result_value(self, value: int | None, dialect: Dialect) -> Decimal | None:
        return None if value is None else Decimal(value) / 10**12


# `json`, not `jsonb`: a model's blocks must come back with their keys in order.
Json = JSON(none_as_null=True)

COLUMN_TYPES: dict[Any, Any] = {
    str: SafeText,
    datetime: UtcDateTime,
    dict[str, Any]: Json,
    list[Any]: Json,
}


def to_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if "\\u0000" in text or storable(text) != text:  # walking every value would be slow
        return json.dumps(storable(value), ensure_ascii=False, separators=(",", ":"))
    return text


_IN: custom_op[bool] = custom_op("IN", precedence=5, is_comparison=True)


class _Among(BinaryExpression[bool]):
    inherit_cache = True


def among(column: Any, parameter: str) -> BinaryExpression[bool]:
    """As `in_`, but the list is one value, so one prepared statement does for every length."""
    values = bindparam(parameter, type_=ARRAY(column.type).with_variant(JSON, "sqlite"))
    return _Among(column.expression, values, _IN, Boolean())


@compiles(_Among)
def _compile_among(among: _Among, compiler: Any, **options: Any) -> str:
    column, values = (compiler.process(side, **options) for side in (among.left, among.right))
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({values}))"
    return f"{column} = ANY({values})"


def new_metadata() -> MetaData:
    """Named constraints, which later migrations need in order to change them."""
    return MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        }
    )
