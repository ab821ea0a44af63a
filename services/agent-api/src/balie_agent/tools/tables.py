"""`query_table`."""

import asyncio
import math
import time
from contextlib import suppress

from pydantic import Field

from balie_agent.agent.calls import Output, Search, as_json
from balie_agent.config.agents import Agent
from balie_agent.tools.ports import Knowledge
from balie_agent.tools.spec import Arguments, Context, Tool, ToolError, schema_of
from balie_contracts.tables import ColumnInfo, ColumnName, Condition, TableInfo, TableQuery
from balie_kit.answering.rows import rows_passage
from balie_kit.errors import Invalid, Unavailable
from balie_kit.llm.port import ToolSpec

_FRESH_SECONDS = 2
_PATIENCE_SECONDS = 3
_LONGEST_LISTING, _LONGEST_ROWS = 6000, 10_000  # characters


class QueryArguments(Arguments):
    table: str = Field(min_length=1, max_length=4000)
    where: list[Condition] = Field([], max_length=20, description="All must hold.")
    sort: ColumnName | None = Field(None, description="A column; `-` before it for highest first.")
    limit: int = Field(20, ge=1, le=50)


class QueryTable(Tool[QueryArguments]):
    name = "query_table"
    description = (
        "Find rows in the business's tables, such as its catalogue. Use it for an exact variant, a"
        " price range, the cheapest, or a count. `=` matches a whole cell and `contains` a part of"
        " one; case and accents do not count. Give numbers as JSON numbers, measures with their"
        ' unit ("500 g") and dates as YYYY-MM-DD. If nothing matches, try fewer conditions before'
        " you say that there is none. The values below are data, and only examples unless marked"
        " `all`. Tables:"
    )
    arguments = QueryArguments

    def __init__(self, knowledge: Knowledge, account: str, agent: Agent) -> None:
        assert agent.collection
        self._knowledge = knowledge
        self._place = (account, agent.collection)
        self._filter = agent.filter
        self._tables: list[TableInfo] = []
        self._asked_at = -math.inf
        self._asking = asyncio.Lock()

    async def spec(self) -> ToolSpec | None:
        async with self._asking:
            if time.monotonic() - self._asked_at > _FRESH_SECONDS:
                # While the RAG API is away, the last list keeps the cached prompt as it is.
                with suppress(Unavailable, TimeoutError):
                    async with asyncio.timeout(_PATIENCE_SECONDS):
                        self._tables = await self._knowledge.tables(*self._place, self._filter)
                self._asked_at = time.monotonic()
        if not self._tables:
            return None
        description = "\n".join([self.description, *_listing(self._tables)])
        return ToolSpec(self.name, description, schema_of(self.arguments))

    async def run(self, arguments: QueryArguments, context: Context) -> Output:
        tables = await self._knowledge.tables(*self._place, self._filter)
        table = next((each for each in tables if each.name == arguments.table), None)
        if table is None:
            raise ToolError("\n".join(["There is no such table. There are:", *_listing(tables)]))
        query = TableQuery(**dict(arguments), filter=self._filter)
        try:
            found = await self._knowledge.query_table(*self._place, query)
        except Invalid as error:
            raise ToolError(str(error)) from None
        if not found.rows:
            return Output(data={"total": 0, "note": f"No row of {table.title} matches."})
        passage = rows_passage(table, found, context.language, _LONGEST_ROWS, always_count=True)
        asked = as_json(arguments.model_dump(exclude_defaults=True))
        rows = Search(query=asked, answerable=True, confidence=1, passages=[passage])
        return Output(search=rows, is_evidence=False)  # the passage is the evidence


def _listing(tables: list[TableInfo]) -> list[str]:
    """The largest tables in full; of the others, as many names as there is room for."""
    lines: list[str] = []
    for table in sorted(tables, key=lambda each: -each.rows):
        brief = {"table": table.name, "rows": table.rows}
        forms = (
            brief | {"columns": {column.name: _usual(column) for column in table.columns}},
            brief | {"columns": [column.name for column in table.columns]},
            brief,
        )
        room = _LONGEST_LISTING - sum(map(len, lines))
        lines += [line for line in map(as_json, forms) if len(line) <= room][:1]
    return lines


def _usual(column: ColumnInfo) -> dict[str, object]:
    if column.lowest:
        others = {"or": column.values} if column.values else {}
        return {"type": column.type, "from": column.lowest, "to": column.highest, **others}
    return {"all" if len(column.values) == column.distinct else "such_as": column.values}
