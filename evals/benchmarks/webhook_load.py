"""Both ends of Meta, cheaply: posts signed webhooks, and takes the replies."""

import asyncio
import hmac
import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import count
from typing import Any

from benchmarks.processes import cpu_seconds

SECRET, NUMBER = "benchmark", "1"
_CONNECTIONS = 16

new_customers, _message_ids = count(1), count(1)


def message(customer: int, text: str = "Oi") -> bytes:
    phone, user_id = _phone(customer), f"BR.{customer}"
    said = {
        "from": phone,
        "from_user_id": user_id,
        "id": f"wamid.{next(_message_ids):060}",  # as long as Meta's
        "timestamp": str(int(time.time())),
        "type": "text",
        "text": {"body": text},
    }
    contact = {"profile": {"name": "Ana"}, "wa_id": phone, "user_id": user_id}
    return _request({"contacts": [contact], "messages": [said]})


def _receipt(customer: int, id: str, status: str, callback: str) -> bytes:
    receipt = {
        "id": id,
        "status": status,
        "timestamp": str(int(time.time())),
        "recipient_id": _phone(customer),
        "recipient_user_id": f"BR.{customer}",
        "biz_opaque_callback_data": callback,
    }
    return _request({"statuses": [receipt]})


def _phone(customer: int) -> str:
    return f"55119{customer:08d}"


def _request(value: dict[str, Any]) -> bytes:
    value = {"metadata": {"phone_number_id": NUMBER}, **value}
    body = json.dumps({"entry": [{"changes": [{"field": "messages", "value": value}]}]}).encode()
    signature = hmac.digest(SECRET.encode(), body, "sha256").hex()
    head = (
        "POST /webhooks/whatsapp HTTP/1.1\r\nhost: balie\r\ncontent-type: application/json\r\n"
        f"x-hub-signature-256: sha256={signature}\r\ncontent-length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


# An HTTP library would cost the load generator more than a request costs the server.
async def read_message(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    head = await reader.readuntil(b"\r\n\r\n")
    length = re.search(rb"(?i)content-length: (\d+)", head)
    return head, await reader.readexactly(int(length[1]) if length else 0)


async def post(port: int, customers: Iterator[int]) -> int:
    """A greeting from each."""
    return await post_each(port, map(message, customers))


async def post_each(port: int, requests: Iterable[bytes]) -> int:
    """Over one connection. Returns how many were acknowledged."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    acknowledged = 0
    with closing(writer):
        for request in requests:
            writer.write(request)
            head, _ = await read_message(reader)
            acknowledged += head.startswith(b"HTTP/1.1 200")
    return acknowledged


def whatsapp_at(meta: asyncio.Server) -> dict[str, str]:
    return {
        "BALIE_WHATSAPP_BASE_URL": f"http://127.0.0.1:{meta.sockets[0].getsockname()[1]}",
        "BALIE_WHATSAPP_APP_SECRET": SECRET,
        "BALIE_WHATSAPP_ACCESS_TOKEN": SECRET,
        "BALIE_WHATSAPP_PHONE_NUMBER_ID": NUMBER,
    }


class Sink:
    """Stands where Meta would, and notes when each customer's reply came."""

    def __init__(self) -> None:
        self.replies: list[tuple[int, float]] = []
        self.last_id = ""  # that was given to a reply
        self.on_reply: Callable[[], None] = lambda: None
        self.send_receipts_to: int | None = None  # the agent API's port
        self._posting: set[asyncio.Task[int]] = set()

    def stand_in_for_meta(self, runner: asyncio.Runner, stack: ExitStack) -> dict[str, str]:
        """Starts to listen, and returns the variables that send Balie here."""
        meta = runner.run(asyncio.start_server(self.serve, "127.0.0.1", 0))
        stack.callback(meta.close)
        return whatsapp_at(meta)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            while True:
                try:
                    _, body = await read_message(reader)
                except (asyncio.IncompleteReadError, ConnectionError):
                    return
                sent, id = json.loads(body), f"wamid.{next(_message_ids):060}"
                if recipient := sent.get("recipient"):
                    self._take(int(recipient.removeprefix("BR.")), id, sent)
                answer = json.dumps({"messages": [{"id": id}]}).encode()
                writer.write(
                    b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n" % len(answer) + answer
                )

    def _take(self, customer: int, id: str, sent: dict[str, Any]) -> None:
        self.replies.append((customer, time.monotonic()))
        self.last_id = id
        self.on_reply()
        if port := self.send_receipts_to:
            callback, states = sent["biz_opaque_callback_data"], ("sent", "delivered", "read")
            receipts = [_receipt(customer, id, state, callback) for state in states]
            self._posting.add(task := asyncio.create_task(post_each(port, receipts)))
            task.add_done_callback(self._posting.discard)

    async def wait_for(self, replies: int, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while len(self.replies) < replies and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def flat_out(port: int, pid: int, seconds: float) -> tuple[float, float]:
    """Acknowledgements a second, and the server's milliseconds of CPU for each."""
    start, cpu = time.monotonic(), cpu_seconds(pid)
    customers = iter(lambda: next(new_customers) if time.monotonic() < start + seconds else 0, 0)
    total = sum(await asyncio.gather(*(post(port, customers) for _ in range(_CONNECTIONS))))
    return total / (time.monotonic() - start), (cpu_seconds(pid) - cpu) / total * 1000
