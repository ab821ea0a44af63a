"""Read receipts and the typing indicator. They are a courtesy: one that is lost is not retried."""

import asyncio

import structlog

from balie_agent.channels.whatsapp.lines import Line
from balie_agent.channels.whatsapp.ports import CloudApi
from balie_kit.errors import Unavailable

log = structlog.get_logger()

_MOST_AT_ONCE = 32


class Presence:
    def __init__(self, api: CloudApi) -> None:
        self._api = api
        self._calls: set[asyncio.Task[None]] = set()

    def show_typing(self, line: Line, message_id: str) -> None:
        if len(self._calls) < _MOST_AT_ONCE:
            call = asyncio.create_task(self._call(line, message_id))
            self._calls.add(call)
            call.add_done_callback(self._calls.discard)

    async def _call(self, line: Line, message_id: str) -> None:
        try:
            await self._api.show_typing(line, message_id)
        except Unavailable as error:
            log.info("receipt_not_sent", number_id=line.number_id, reason=str(error))

    async def close(self) -> None:
        for call in self._calls:
            call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)
