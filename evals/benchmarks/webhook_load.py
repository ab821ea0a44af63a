"""Both ends of Meta, cheaply: posts signed webhooks, and takes the replies."""

import asyncio
import hmac
import json
import re
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import count

from benchmarks.processes import cpu_seconds

SECRET, NUMBER = "benchmark", "1"
_CONNECTIONS = 16

new_customers = count(1)


def greeting(customer: int) -> bytes:
    phone, user_id = f"55119{customer:08d}", f"BR.{customer}"
    message = {
        "from": phone,
        "from_user_id": user_id,
        "id": f"wamid.{customer}",
        "timestamp": str(int(time.time())),
        "type": "text",
        "text": {"body": "Oi"},
    }
    value = {
        "metadata": {"phone_number_id": NUMBER},
        "contacts": [{"profile": {"name": "Ana"}, "wa_id": phone, "user_id": user_id}],
        "messages": [message],
    }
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
    """Over one connection. Returns how many were acknowledged."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    acknowledged = 0
    with closing(writer):
        for customer in customers:
            writer.write(greeting(customer))
            head, _ = await read_message(reader)
            acknowledged += head.startswith(b"HTTP/1.1 200")
    return acknowledged


class Sink:
    """Stands where Meta would, and notes when each customer's reply came."""

    def __init__(self) -> None:
        self.replies: list[tuple[int, float]] = []

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            while True:
                try:
                    _, body = await read_message(reader)
                except (asyncio.IncompleteReadError, ConnectionError):
                    return
                if recipient := json.loads(body).get("recipient"):
                    self.replies.append((int(recipient.removeprefix("BR.")), time.monotonic()))
                answer = b'{"messages":[{"id":"wamid.out%d"}]}' % len(self.replies)
                writer.write(
                    b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n" % len(answer) + answer
                )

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
