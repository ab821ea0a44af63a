"""The files in a conversation: sending one, and downloading one."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Header, Response, UploadFile

from balie_agent.conversations.files import UNKNOWN, bare_type, file_name
from balie_agent.staff.attachments import Upload
from balie_agent.staff.conversation_routes import MessageId, RetryKey
from balie_agent.staff.reading import ConversationReader
from balie_agent.staff.replies import Replies
from balie_contracts import conversations as wire
from balie_contracts.base import Page, storable
from balie_kit.web.auth import AnyCaller, StaffCaller

# A browser can only show or play these. Anything else, SVG and HTML above all, is a download.
_SHOWN_INLINE = {
    *(f"image/{name}" for name in ("jpeg", "png", "webp", "gif")),
    *(f"audio/{name}" for name in ("ogg", "mpeg", "mp4", "aac", "amr")),
    *(f"video/{name}" for name in ("mp4", "3gpp")),
}
_HEADERS = {
    "Accept-Ranges": "bytes",
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-store",
}
_RANGE = re.compile(r"bytes=([0-9]{1,12})-([0-9]{0,12})")


def files_router(reader: ConversationReader, replies: Replies) -> APIRouter:
    router = APIRouter(prefix="/v1/conversations/{id}", tags=["conversations"])

    @router.get("/file-limits", summary="List the files that its channel takes")
    async def list_file_limits(caller: StaffCaller, id: str) -> Page[wire.FileLimit]:
        return Page(items=await replies.file_limits(caller, id))

    @router.post("/files", status_code=201, summary="Send the customer a photo or file")
    async def send_file(
        caller: StaffCaller,
        id: str,
        file: UploadFile,
        text: Annotated[
            str, Form(max_length=wire.MAX_REPLY_CHARACTERS, description="Its caption.")
        ] = "",
        key: RetryKey = None,
    ) -> wire.Message:
        """Takes the conversation over, as a reply does. It needs an open reply window."""
        upload = Upload(file.filename or "", await file.read())
        caption = storable(text).replace("\r\n", "\n").strip()  # a form sends line ends as CRLF
        return await reader.with_file(await replies.send_file(caller, id, upload, caption, key))

    @router.get(
        "/messages/{message_id}/attachment",
        summary="Download a message's file",
        response_class=Response,
        responses={200: {"content": {UNKNOWN: {}}}, 206: {"description": "The range asked for."}},
    )
    async def get_attachment(
        caller: AnyCaller,
        id: str,
        message_id: MessageId,
        range: Annotated[str, Header(description="Such as `bytes=1000-`.")] = "",
    ) -> Response:
        """A service key gets only the files that staff sent, to pass on to its customer."""
        attachment = await reader.attachment(caller, id, message_id)
        content, media_type = attachment.content, bare_type(attachment.media_type)
        name = quote(file_name(attachment.filename, media_type, f"attachment-{message_id}"), "")
        inline = media_type in _SHOWN_INLINE
        disposition = f"{'inline' if inline else 'attachment'}; filename*=UTF-8''{name}"
        headers = _HEADERS | {"Content-Disposition": disposition}
        shown_as = media_type if inline or media_type == "application/pdf" else UNKNOWN
        # A player finds the length of a voice note at its end, and seeks, by asking for ranges.
        if asked := _RANGE.fullmatch(range):
            first = int(asked[1])
            if part := content[first : int(asked[2]) + 1 if asked[2] else None]:
                headers["Content-Range"] = f"bytes {first}-{first + len(part) - 1}/{len(content)}"
                return Response(part, 206, headers, shown_as)
        return Response(content, 200, headers, shown_as)

    return router
