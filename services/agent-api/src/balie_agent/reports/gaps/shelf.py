"""An agent's collection, as that agent searches it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from balie_agent.config.accounts import Config
from balie_agent.reports.ports import CallRag
from balie_contracts.documents import CollectionInfo, DocumentInfo
from balie_contracts.rag import MAX_QUERY_CHARACTERS, Filter, Passage, SearchResponse
from balie_kit.errors import Conflict, NotFound

_IDS_AT_ONCE = 10  # they go in a URL


@dataclass(frozen=True)
class Shelf:
    call_rag: CallRag
    account: str
    collection: str
    filter: Filter

    @classmethod
    def of(cls, call_rag: CallRag, config: Config, account: str, agent_name: str) -> "Shelf":
        agent = config.account(account).agents.get(agent_name)
        if agent is None:
            raise NotFound(f"There is no agent `{agent_name}`.")
        if agent.collection is None:
            raise Conflict(f"The agent `{agent_name}` has no collection to add the answer to.")
        return cls(call_rag, account, agent.collection, agent.filter)

    async def call(self, method: str, *path: str, **options: Any) -> Any:
        return await self.call_rag(self.account, method, self.collection, *path, **options)

    async def changed_at(self) -> datetime | None:
        """When its documents or its gate last changed. None if it holds nothing yet."""
        try:
            info = CollectionInfo.model_validate(await self.call("GET"))
        except NotFound:
            return None
        return max(info.updated_at, info.gate.calibrated_at or info.updated_at)

    async def documents(self, ids: Iterable[str]) -> dict[str, DocumentInfo]:
        """Those that exist."""
        wanted, found = sorted(set(ids)), []
        for start in range(0, len(wanted), _IDS_AT_ONCE):
            params = {"id": wanted[start : start + _IDS_AT_ONCE]}
            try:
                found += (await self.call("GET", "documents", params=params))["items"]
            except NotFound:
                break
        return {each["id"]: DocumentInfo.model_validate(each) for each in found}

    async def answering(self, question: str, lang: str) -> Passage | None:
        """What the agent would answer it from, if anything."""
        body = {"query": question[:MAX_QUERY_CHARACTERS], "filter": self.filter, "lang": lang}
        found = SearchResponse.model_validate(await self.call("POST", "search", json=body))
        return next((each for each in found.passages if found.verdict_on(each) == "strong"), None)
