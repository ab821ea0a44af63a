"""A help desk as an MCP server, built with the official SDK, whose tools a test can change."""

import asyncio

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from tests.support.desk import CONCEICAO, JOAO

TOKEN = "help-desk-token"
TICKETS = [
    {"id": 1, "subject": "Moedor", "status": "open", "customer": CONCEICAO, "note": "internal"},
    {"id": 2, "subject": "Chaleira", "status": "open", "customer": JOAO, "note": "internal"},
]


class HelpDesk:
    """An ASGI application. `calls` holds what reached the tools that change something."""

    def __init__(self):
        self.server = server = MCPServer("help-desk")
        self.calls = []
        self.trouble = None  # what the next change raises, after it was made
        self.bad_requests = 0  # so many next ones get a 400, as for a forgotten session
        self.is_down = self.hangs = False

        @server.tool()
        def search_tickets(words: list[str], limit: int = 10) -> dict:
            """Finds tickets."""
            found = [each for each in TICKETS if each["subject"] in words]
            return {"count": len(found), "tickets": found}

        @server.tool()
        def get_ticket(id: int) -> dict:
            for ticket in TICKETS:
                if ticket["id"] == id:
                    return ticket
            raise ToolError("Ticket not found")

        @server.tool()
        def points(phone: str, programme: str, as_email: str = "") -> str:
            return f"{phone} has 40 points in {programme}"

        @server.tool()
        async def close_ticket(ticketId: int, refund: float = 0, key: str = "") -> dict:
            self.calls.append((ticketId, refund, key))
            if self.trouble:
                raise ToolError(self.trouble)
            return {"id": ticketId, "status": "closed"}

        @server.tool()
        def delete_everything() -> str:
            self.calls.append("delete_everything")
            return "Gone."

        self._app = server.streamable_http_app()

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            while self.hangs:
                await asyncio.sleep(0.05)
            is_known = dict(scope["headers"]).get(b"authorization") == f"Bearer {TOKEN}".encode()
            if self.bad_requests and scope["method"] == "POST":
                self.bad_requests -= 1
                await send({"type": "http.response.start", "status": 400})
                return await send({"type": "http.response.body"})
            if self.is_down or not is_known:
                await send({"type": "http.response.start", "status": 502 if self.is_down else 401})
                return await send({"type": "http.response.body", "body": b"<html>No</html>"})
        return await self._app(scope, receive, send)
