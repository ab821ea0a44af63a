"""Measures the WhatsApp path on PostgreSQL: acknowledgements, a steady load, and idle latency.

    python -m balie_evals.webhook_speed --database-url <an empty database> --redis-url <url>

Every message is a greeting from a new customer, which code answers, so no model's time is in it.
"""

import argparse
import asyncio
import hmac
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing
from itertools import count
from pathlib import Path

import asyncpg
import psutil
from fastapi import FastAPI, Request, Response

SECRET, NUMBER = "benchmark", "1"
CONNECTIONS, ROUNDS, ROUND_SECONDS = 16, 5, 3
_BALIE = [sys.executable, "-m", "balie_cli"]
_customers = count(1)


def bare_app() -> FastAPI:
    """The yardstick: one insert through asyncpg, and nothing else."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with asyncpg.create_pool(os.environ["BALIE_DATABASE_URL"]) as app.state.pool:
            await app.state.pool.execute("CREATE TABLE bare (id bigserial PRIMARY KEY, body text)")
            yield

    app = FastAPI(lifespan=lifespan)

    @app.post("/webhooks/whatsapp")
    async def store(request: Request) -> Response:
        body = (await request.body()).decode()
        await app.state.pool.execute("INSERT INTO bare (body) VALUES ($1)", body)
        return Response()

    return app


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


@asynccontextmanager
async def started(command: list[str], **variables: str) -> AsyncIterator[tuple[int, int]]:
    """Yields its port and process id."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryFile() as log:
        process = await asyncio.create_subprocess_exec(
            *command, "--port", str(port), env=os.environ | variables, stderr=log
        )
        try:
            while not await _answers(port):
                if process.returncode is not None:
                    log.seek(0)
                    sys.exit(log.read().decode())
                await asyncio.sleep(0.2)
            yield port, process.pid
        finally:
            if process.returncode is None:
                process.terminate()
                await process.wait()


async def _answers(port: int) -> bool:
    try:
        await post(port, iter([]))
    except OSError:
        return False
    return True


def cpu_seconds(pid: int) -> float:
    return float(sum(psutil.Process(pid).cpu_times()[:2]))


async def flat_out(port: int, pid: int) -> tuple[float, float]:
    """Acknowledgements a second, and the server's milliseconds of CPU for each."""
    start, cpu = time.monotonic(), cpu_seconds(pid)
    customers = iter(lambda: next(_customers) if time.monotonic() < start + ROUND_SECONDS else 0, 0)
    total = sum(await asyncio.gather(*(post(port, customers) for _ in range(CONNECTIONS))))
    return total / (time.monotonic() - start), (cpu_seconds(pid) - cpu) / total * 1000


async def compare(balie: tuple[int, int]) -> None:
    uvicorn = [sys.executable, "-m", "uvicorn", "--no-access-log", "--factory"]
    async with started([*uvicorn, "balie_evals.webhook_speed:bare_app"]) as bare:
        rounds = [(await flat_out(*bare), await flat_out(*balie)) for _ in range(ROUNDS)]
    for name, side in (("bare route", 0), ("Balie", 1)):
        rate, cpu = (statistics.median(each[side][i] for each in rounds) for i in (0, 1))
        print(f"{name}: {rate:.0f} acknowledgements/s, {cpu:.2f} ms of CPU each")
    ratios = sorted(ours[0] / theirs[0] for theirs, ours in rounds)
    print(f"ratio: {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})")


async def steady(port: int, sink: Sink, rate: float, seconds: float) -> None:
    sink.replies.clear()
    sent_at: dict[int, float] = {}

    async def send(at: float) -> tuple[int, float]:
        await asyncio.sleep(at - time.monotonic())
        sent_at[customer := next(_customers)] = at
        return await post(port, iter([customer])), time.monotonic() - at

    start = time.monotonic() + 0.5
    answers = await asyncio.gather(*(send(start + n / rate) for n in range(int(rate * seconds))))
    await sink.wait_for(len(answers), 600)
    waits = {
        "acknowledged": [wait for ok, wait in answers if ok],
        "answered": [at - sent_at[customer] for customer, at in sink.replies],
    }
    print(f"{rate:g} messages/s for {seconds:g} s: {len(answers)} sent")
    for name, each in waits.items():
        cuts = statistics.quantiles(each, n=100, method="inclusive")
        print(
            f"  {len(each)} {name}: median {cuts[49] * 1000:.0f} ms, p99 {cuts[98] * 1000:.0f} ms"
        )
    print(f"  {len(sent_at.keys() - dict(sink.replies).keys())} lost")


async def measure(redis_url: str, seconds: float) -> None:
    sink = Sink()
    async with await asyncio.start_server(sink.serve, "127.0.0.1", 0) as server:
        variables = {
            "BALIE_REDIS_URL": redis_url,
            "BALIE_WHATSAPP_BASE_URL": f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}",
            "BALIE_WHATSAPP_APP_SECRET": SECRET,
            "BALIE_WHATSAPP_ACCESS_TOKEN": SECRET,
            "BALIE_WHATSAPP_PHONE_NUMBER_ID": NUMBER,
        }
        async with started([*_BALIE, "serve", "agent"], **variables) as api:
            async with started([*_BALIE, "worker"], **variables) as (_, worker):
                await steady(api[0], sink, 2, 10)
                cpu = cpu_seconds(worker)
                await steady(api[0], sink, 80, seconds)
                each = (cpu_seconds(worker) - cpu) / len(sink.replies) * 1000
                print(f"  {each:.1f} ms of the worker's CPU for each")
            await compare(api)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database-url", required=True)
    parser.add_argument("--redis-url", required=True)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("BALIE_", "ANTHROPIC_"))]:
        del os.environ[name]
    os.environ["BALIE_DATABASE_URL"] = arguments.database_url
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # away from any .env
        Path("balie.yaml").write_text("whatsapp: {quiet_seconds: 0}")
        subprocess.run([*_BALIE, "migrate"], check=True, stdout=subprocess.DEVNULL)
        asyncio.run(measure(arguments.redis_url, arguments.seconds))


if __name__ == "__main__":
    main()
