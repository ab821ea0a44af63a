"""One person's data. They are named in the body, since URLs end up in proxies' logs."""

from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from balie_agent.privacy.service import Privacy
from balie_contracts.privacy import Erasure, Holdings, PersonQuery
from balie_kit.web.auth import AdminCaller

_ZIP = "application/zip"


def privacy_router(privacy: Privacy) -> APIRouter:
    router = APIRouter(prefix="/v1/customers", tags=["privacy"])

    @router.post("/find", summary="See what is stored about a person")
    async def find_person(caller: AdminCaller, person: PersonQuery) -> Holdings:
        """Exactly what exporting and erasing would reach. 404 if there is nothing."""
        return await privacy.find(caller, person)

    @router.post(
        "/export",
        summary="Download all that is stored about a person",
        response_class=StreamingResponse,
        responses={200: {"content": {_ZIP: {"schema": {"type": "string", "format": "binary"}}}}},
    )
    async def export_person(caller: AdminCaller, person: PersonQuery) -> StreamingResponse:
        """A ZIP file with `data.json`, `messages.csv` and `attachments/`. It has staff's notes."""
        with ExitStack() as on_error:
            file = on_error.enter_context(TemporaryFile())
            await privacy.export(caller, person, file)
            on_error.pop_all()
        headers = {
            "Content-Disposition": 'attachment; filename="customer.zip"',
            "Content-Length": str(file.tell()),
            "Cache-Control": "no-store",
        }
        return StreamingResponse(_read_and_close(file), media_type=_ZIP, headers=headers)

    @router.post("/erase", summary="Erase a person, for good")
    async def erase_person(caller: AdminCaller, person: Erasure) -> Holdings:
        """409 while one of their effects is open. Ledger rows stay, so nothing is done twice."""
        return await privacy.erase(caller, person)

    return router


def _read_and_close(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(1 << 20):
            yield chunk
