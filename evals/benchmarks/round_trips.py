"""Stands between a program and PostgreSQL, and counts the times that it waits for an answer."""

import asyncio
import struct
from contextlib import closing, suppress

# The server answers each of these. The other messages travel with one of them.
_AWAITED = (b"Q", b"S", b"H")


class Counter:
    def __init__(self, port: int) -> None:
        self._port = port
        self.trips = 0

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """For connections without TLS."""
        answers, server = await asyncio.open_connection("127.0.0.1", self._port)
        answering = asyncio.create_task(_copy(answers, writer))
        with closing(writer), closing(server), suppress(asyncio.IncompleteReadError, OSError):
            kind = b""  # the first message has none
            while True:
                size = await reader.readexactly(4)
                body = await reader.readexactly(struct.unpack("!I", size)[0] - 4)
                self.trips += kind in _AWAITED
                server.write(kind + size + body)
                kind = await reader.readexactly(1)
        answering.cancel()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
