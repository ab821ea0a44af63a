"""`search_knowledge`."""

from collections.abc import Sequence

from pydantic import Field

from balie_agent.agent.calls import NOTHING_CLOSE, SEARCH, Output, Search
from balie_agent.config.agents import Agent
from balie_agent.tools.ports import Knowledge
from balie_agent.tools.spec import Arguments, Context, Tool
from balie_contracts.rag import MAX_QUERY_CHARACTERS, Filter
from balie_kit.answering.passages import search_request


async def search(
    knowledge: Knowledge,
    account: str,
    agent: Agent,
    query: str,
    language: str,
    history: Sequence[str] = (),
    filter: Filter | None = None,
    *,
    has_judge: bool = False,
) -> Search:
    """The agent's own filter wins, and the audience is always the customer."""
    query = query[:MAX_QUERY_CHARACTERS]
    if agent.collection is None:
        return Search(query=query, answerable=False, confidence=0, passages=[])
    wanted = (filter or {}) | agent.filter
    request = search_request(query, history, wanted, language, has_judge=has_judge)
    return Search(query=query, **dict(await knowledge.search(account, agent.collection, request)))


class SearchArguments(Arguments):
    query: str = Field(
        pattern=r"\S", max_length=MAX_QUERY_CHARACTERS, description="One self-contained question."
    )
    filter: dict[str, str] | None = Field(
        None, max_length=5, description="Metadata to match. Only use what the policy names."
    )


class SearchKnowledge(Tool[SearchArguments]):
    name = SEARCH
    description = (
        "Search the business's help pages. The customer's latest message was already searched as"
        " typed, so use this to try other words, such as those that a help page would use."
    )
    arguments = SearchArguments

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge

    async def run(self, arguments: SearchArguments, context: Context) -> Output:
        found = await search(
            self._knowledge,
            context.origin.account,
            context.agent,
            arguments.query,
            context.language,
            filter={**(arguments.filter or {})},
        )
        # The model gets this only if it is shown none of the passages.
        return Output(search=found, data={"note": NOTHING_CLOSE}, is_evidence=False)
