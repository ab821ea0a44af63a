"""The real `balie` command, which signals itself at a named commit or outside call.

A point is named by the code that reaches it, such as `ledger.reserve committed#1`. They are found
by wrapping the database and HTTP clients, so a new commit or call is covered without being listed.
Tests name only the outside calls, and find a commit by where it stands among them.
"""

import contextvars
import inspect
import os
import sys
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

import anthropic
import httpx

from balie_agent.channels.chatwoot import sending as to_chatwoot
from balie_agent.channels.chatwoot.channel import ChatwootChannel
from balie_agent.channels.inbox import QUEUE as INBOX_QUEUE
from balie_agent.channels.inbox import Inbox
from balie_agent.channels.whatsapp import sending as to_whatsapp
from balie_agent.channels.whatsapp.channel import WhatsAppChannel
from balie_agent.runs.intake import PREFETCH_QUEUE
from balie_cli.main import main
from balie_kit.database import Database
from balie_kit.work import worker
from balie_kit.work.sharing import SharedWrites

_is_working = contextvars.ContextVar("is_working", default=False)  # idle sweeps do not count


def _caller():
    frame = inspect.currentframe()
    while frame := frame.f_back:
        path, name = Path(frame.f_code.co_filename), frame.f_code.co_name
        # A helper that only opens the transaction for others is a generator.
        if "balie_agent" in path.parts and not frame.f_code.co_flags & inspect.CO_ASYNC_GENERATOR:
            return f"{path.stem}.{name}"
    return None  # a lease's heartbeat, which comes when it comes


class Trap:
    """`trap` is a file that holds `signal point`. It is removed when it springs."""

    def __init__(self, folder):
        self.trap, self.trace = folder / "trap", folder / "trace"
        self.round = folder / "round"
        self.counts = Counter()

    def reach(self, name):
        if not _is_working.get():
            return
        key = (self.round.read_text(), name)
        self.counts[key] += 1
        point = f"{name}#{self.counts[key]}"
        with self.trace.open("a") as trace:
            trace.write(point + "\n")
        try:
            number, _, wanted = self.trap.read_text().partition(" ")
            if wanted == point:
                self.trap.unlink()
                os.kill(os.getpid(), int(number))
        except FileNotFoundError:
            pass

    def set(self):
        trap, write, write_one = self, Database.write, Database.write_one
        send, post = httpx.AsyncClient.send, anthropic.AsyncAnthropic.post
        new_worker, store, share = worker.Worker.__init__, Inbox.store, SharedWrites.write

        @asynccontextmanager
        async def watched_write(self):
            name = _caller()
            async with write(self) as session:
                yield session
                await session.flush()
                # Whether work shares a commit or goes alone is a race, so the work names the point.
                if name is None or name.startswith("inbox_queue."):
                    name = session.info.get("point")
                    _is_working.set(bool(name))
                trap.reach(f"{name} uncommitted")
            trap.reach(f"{name} committed")

        async def watched_share(self, key, change):
            name = _caller()

            async def named(locked):
                locked.session.info["point"] = name
                return await change(locked)

            return await share(self, key, named)

        def watched_handling(handle):
            async def watched(self, session, items):
                if handled := await handle(self, session, items):
                    session.info["point"] = "inbox item"
                return handled

            return watched

        async def watched_write_one(self, *arguments, **options):
            name = _caller()
            rows = await write_one(self, *arguments, **options)
            if name:
                trap.reach(f"{name} committed")
            return rows

        async def watched_send(self, request, **options):
            response = await send(self, request, **options)
            # A read receipt is not waited for, and facts about a collection are often cached.
            is_cached = request.method == "GET" and request.url.path.startswith("/v1/collections")
            if not is_cached and b'"typing_indicator"' not in request.content:
                what = request.url.path.rsplit("/")[-1].rstrip("0123456789")
                trap.reach(f"{request.method} {what} answered")
            return response

        async def watched_post(self, *arguments, **options):
            answer = await post(self, *arguments, **options)
            trap.reach("model answered")
            return answer

        def watched_work(name, work):
            async def watched(job):
                _is_working.set(name != PREFETCH_QUEUE)  # a run may well overtake that
                if name != INBOX_QUEUE:  # which takes no lease
                    trap.reach(f"{name} claimed")
                await work(job)

            return watched

        def watched_worker(self, queues, chores):
            for queue in queues:
                queue.work = watched_work(queue.name, queue.work)
            new_worker(self, queues, chores)

        async def watched_store(self, items):
            _is_working.set(True)
            return await store(self, items)

        Database.write, Database.write_one = watched_write, watched_write_one
        httpx.AsyncClient.send, anthropic.AsyncAnthropic.post = watched_send, watched_post
        worker.Worker.__init__, Inbox.store = watched_worker, watched_store
        SharedWrites.write = watched_share
        for channel in (WhatsAppChannel, ChatwootChannel):
            channel.handle = watched_handling(channel.handle)
            channel.handle_together = watched_handling(channel.handle_together)


def run(arguments, environment, folder):
    os.environ.update(environment)
    os.chdir(folder)
    log = os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(log, 1), os.dup2(log, 2)
    # Only waits are shortened.
    worker.SWEEP_SECONDS = float(environment["SWEEP_SECONDS"])
    for sending in (to_whatsapp, to_chatwoot):
        sending.CONFIRM_WITHIN_SECONDS = float(environment["CONFIRM_WITHIN_SECONDS"])
    Trap(Path(folder)).set()
    sys.argv = ["balie", *arguments]
    main()
