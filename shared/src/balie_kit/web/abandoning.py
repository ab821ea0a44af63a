"""Stops work on a GET whose caller has hung up, and with it the query that it was waiting for."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

CALLER_LEFT = 499  # nginx's status for it; only logs and metrics ever show it


async def serve_while_wanted(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """An answer that has begun is left alone: a stream notices by itself that nobody listens."""
    has_begun, is_asked, hung_up = False, False, asyncio.Event()
    patience = asyncio.timeout(None)

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        hung_up.set()
        if not has_begun:
            patience.reschedule(0)

    async def receive_no_body() -> Message:
        nonlocal is_asked
        if not is_asked:
            is_asked = True
            return {"type": "http.request"}
        await hung_up.wait()
        return {"type": "http.disconnect"}

    async def send_and_note(message: Message) -> None:
        nonlocal has_begun
        has_begun = True
        await send(message)

    try:
        async with patience:
            watching = asyncio.create_task(watch())
            try:
                await app(scope, receive_no_body, send_and_note)
            finally:
                watching.cancel()
    except TimeoutError:
        if not patience.expired():
            raise
        if not has_begun:
            await send({"type": "http.response.start", "status": CALLER_LEFT})
            await send({"type": "http.response.body"})
