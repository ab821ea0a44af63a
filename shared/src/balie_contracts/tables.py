"""The rows of a sheet, as data that can be filtered and sorted."""

from typing import Annotated, Literal

from pydantic import Field, StrictFloat, StrictInt

from balie_contracts.base import RequestModel, ResponseModel
from balie_contracts.rag import Audience, Filter, Source

ColumnType = Literal["text", "number", "date", "code"]
Operator = Literal["=", "contains", "<", "<=", ">", ">="]
ColumnName = Annotated[str, Field(min_length=1, max_length=1000)]
Number = Annotated[StrictInt, Field(gt=-(10**30), lt=10**30)] | StrictFloat


class Condition(RequestModel):
    column: ColumnName = Field(examples=["Preço"])
    op: Operator = Field(examples=["<="])
    value: Number | Annotated[str, Field(max_length=500)] = Field(examples=[60])


class TableQuery(RequestModel):
    table: str = Field(
        min_length=1,
        max_length=4000,
        description="The document's id, followed by `#` and the sheet's name if it has several.",
        examples=["catalogo.csv"],
    )
    where: list[Condition] = Field(
        [], max_length=20, description="All must hold. Case and accents do not count."
    )
    sort: ColumnName | None = Field(None, description="A column. `-Preço` puts the highest first.")
    limit: int = Field(20, ge=0, le=1000)
    filter: Filter | None = None
    audience: Audience = Field("customer", description="`staff` includes rows for staff only.")


class TableRows(ResponseModel):
    total: int = Field(description="How many rows match, whatever the limit.")
    rows: list[dict[str, str]] = Field(description="Each cell as it is written, by its column.")


class ColumnInfo(ResponseModel):
    name: str
    type: ColumnType
    distinct: int = Field(description="How many different values it has.")
    values: list[str] = Field(description="The most usual ones; all of them if they are few.")
    lowest: str | None = None
    highest: str | None = None


class TableInfo(Source):
    name: str = Field(description="What a query gives as `table`.")
    notes: str = Field(description="What stands above the header.")
    lang: str | None = None
    rows: int
    columns: list[ColumnInfo]


class TableList(ResponseModel):
    items: list[TableInfo]
