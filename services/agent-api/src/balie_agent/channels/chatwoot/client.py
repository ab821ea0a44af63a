"""The part of Chatwoot's API that a bot's token opens."""

import io
import re
from typing import Any

import httpx

from balie_agent.adapters.calls import UPLOAD_BYTES_A_SECOND, calling, new_client
from balie_agent.channels.ports import Media, NotReached, Unconfirmed, Unusable
from balie_agent.config.chatwoot import Chatwoot
from balie_agent.conversations.files import UNKNOWN, bare_type
from balie_agent.schema.conversations import Attachment

_WHO = "Chatwoot"
_DOWNLOAD_SECONDS = 45
_STORED_FILE = re.compile(r"/rails/active_storage/blobs/(redirect|proxy)/[^/]+/[^/]+")
_META_DOMAINS = (".fbsbx.com", ".fbcdn.net", ".cdninstagram.com")


class BadGateway(Unconfirmed):
    """Most likely Chatwoot is down, though it may have died just after it did the work."""


class Rejected(Unusable):
    def __init__(self, status: int, error: str) -> None:
        super().__init__(f"Chatwoot answered with HTTP {status}. Run `balie doctor`.")
        self.status = status
        self.error = error


class ChatwootClient:
    def __init__(self) -> None:
        self._http = new_client()

    async def post_message(
        self, settings: Chatwoot, thread: str, text: str, *, private: bool
    ) -> str:
        """Returns the message's id."""
        body = {"content": text, "message_type": "outgoing", "private": private}
        return _message_id(await self._post(settings, thread, "messages", json=body))

    async def post_file(self, settings: Chatwoot, thread: str, text: str, file: Attachment) -> str:
        """Returns the message's id."""
        answer = await self._post(
            settings,
            thread,
            "messages",
            extra_seconds=file.size / UPLOAD_BYTES_A_SECOND,
            data={"content": text, "message_type": "outgoing"},
            files={"attachments[]": (file.filename, io.BytesIO(file.content), file.media_type)},
        )
        return _message_id(answer)

    async def set_status(self, settings: Chatwoot, thread: str, status: str) -> None:
        answer = await self._post(settings, thread, "toggle_status", json={"status": status})
        if "payload" not in answer:  # such as a proxy's sign-in page
            raise Unconfirmed("Chatwoot's answer has no status.")

    async def assign(self, settings: Chatwoot, thread: str, team_id: int) -> None:
        await self._post(settings, thread, "assignments", json={"team_id": team_id})

    async def read_profile(self, settings: Chatwoot) -> dict[str, Any]:
        """Only a person has one: a bot's token is `Rejected`."""
        return await self._call(settings, "GET", "profile")

    async def download(self, settings: Chatwoot, data_url: str) -> Media:
        if (url := where_to_fetch(data_url, settings.url)) is None:
            raise Unusable("The file is not stored in Chatwoot, so it was not fetched.")
        limit, content = settings.max_attachment_mb, bytearray()
        # The link is signed, so no token goes to the storage that Chatwoot redirects to.
        request = self._http.stream("GET", url, follow_redirects=True)
        async with calling(_WHO, _DOWNLOAD_SECONDS), request as response:
            if not response.is_success:  # also a 404: an event can come before its file is stored
                raise NotReached(f"Chatwoot answered {response.status_code} for the file.")
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > limit * 2**20:
                    raise Unusable(f"The file is over the limit of {limit:g} MB.")
        media_type = bare_type(response.headers.get("content-type", ""))
        return Media(bytes(content), media_type or UNKNOWN)

    async def close(self) -> None:
        await self._http.aclose()

    async def _post(
        self, settings: Chatwoot, thread: str, action: str, **options: Any
    ) -> dict[str, Any]:
        path = f"accounts/{settings.account_id}/conversations/{thread}/{action}"
        return await self._call(settings, "POST", path, **options)

    async def _call(
        self, settings: Chatwoot, method: str, path: str, extra_seconds: float = 0, **options: Any
    ) -> dict[str, Any]:
        url = f"{settings.url.rstrip('/')}/api/v1/{path}"
        # With hyphens, as nginx drops a header that has underscores.
        headers = {"api-access-token": settings.access_token.get_secret_value()}
        async with calling(_WHO, settings.timeout_seconds + extra_seconds):
            response = await self._http.request(method, url, headers=headers, **options)
        try:
            answer = response.json()
        except ValueError:
            answer = None
        answer = answer if isinstance(answer, dict) else {}
        if response.is_success:
            return answer
        problem = f"Chatwoot answered with HTTP {response.status_code}."
        if response.status_code in (408, 429, 503):
            raise NotReached(problem)
        if response.is_server_error:
            raise (BadGateway if response.status_code == 502 else Unconfirmed)(problem)
        raise Rejected(response.status_code, str(answer.get("error", "")))


def _message_id(answer: dict[str, Any]) -> str:
    if not isinstance(answer.get("id"), int):
        raise Unconfirmed("Chatwoot's answer has no message id.")
    return str(answer["id"])


def where_to_fetch(data_url: str, chatwoot_url: str) -> str | None:
    """A link can be one that the customer shared, so it never chooses the host.

    Chatwoot's own files are fetched from its configured address. Instagram's stay with Meta.
    """
    try:
        url = httpx.URL(data_url)
    except httpx.InvalidURL:
        return None
    if _STORED_FILE.fullmatch(url.raw_path.decode().partition("?")[0]):
        return chatwoot_url.rstrip("/") + url.raw_path.decode()
    is_metas = url.scheme == "https" and url.port is None and url.host.endswith(_META_DOMAINS)
    return str(url) if is_metas else None
