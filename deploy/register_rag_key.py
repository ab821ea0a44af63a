"""Makes BALIE_RAG_KEY the agent's key to the RAG API, and revokes the one that it replaces.

Its role is `support`, which can search and store documents but not delete a collection. Unlike a
key from `balie keys create`, it does not open the agent API.
"""

import asyncio
import os
import sys

from sqlalchemy import MetaData

from balie_cli.databases import opened
from balie_kit.errors import BalieError, Conflict
from balie_kit.keys import DEFAULT_ACCOUNT, KeyStore, digest, key_table
from balie_kit.settings import CommonSettings

NAME = "RAG_SUPPORT_KEY"


async def register(secret: str) -> None:
    async with opened(CommonSettings(), "rag") as database:
        keys = KeyStore(database, key_table("rag_keys", MetaData()))
        stored = await keys.list()
        same = next((key for key in stored if digest(secret).startswith(key.id[4:])), None)
        if same and same.revoked_at:
            raise Conflict(f"This {NAME} was revoked. Put a new random key in .env.")
        current = same or await keys.add(secret, DEFAULT_ACCOUNT, "support", NAME)
        for key in stored:
            if key.name == NAME and key.id != current.id and not key.revoked_at:
                await keys.revoke(key.id)


if __name__ == "__main__":
    try:
        asyncio.run(register(os.environ["BALIE_RAG_KEY"]))
    except BalieError as error:
        sys.exit(str(error))
