"""The WhatsApp Cloud API."""

import io
from typing import Any
from urllib.parse import quote

import httpx

from balie_agent.adapters.calls import UPLOAD_BYTES_A_SECOND, calling, new_client
from balie_agent.channels.ports import Media, NotReached, Unconfirmed, Unusable
from balie_agent.channels.whatsapp.envelope import id_at, list_at, text_at, value_at
from balie_agent.channels.whatsapp.lines import Line
from balie_agent.channels.whatsapp.ports import MetaError
from balie_agent.conversations.files import UNKNOWN, bare_type

_META_DOMAINS = (".facebook.com", ".fbsbx.com", ".fbcdn.net", ".whatsapp.net")
_DOWNLOAD_SECONDS = 45
_TEMPLATE_PAGES = 60


class CloudApiClient:
    def __init__(self) -> None:
        self._http = new_client()

    async def send(self, line: Line, body: dict[str, Any]) -> str:
        answer = await self._call(line, "POST", line.number_id, "messages", json=body)
        for message in list_at(answer, "messages"):
            if id := id_at(message, "id"):
                return id
        raise Unconfirmed("WhatsApp's answer has no message id.")

    async def show_typing(self, line: Line, message_id: str) -> None:
        body = {
            "messaging_product": "whatsapp",
            "status": "read",
            "message_id": message_id,
            "typing_indicator": {"type": "text"},
        }
        await self._call(line, "POST", line.number_id, "messages", json=body)

    async def download(self, line: Line, media_id: str) -> Media:
        # The URL in a webhook lasts five minutes, so a fresh one is looked up.
        found = await self._call(line, "GET", media_id)
        url = text_at(found, "url")
        if not may_see_token(url, line.api_url):
            raise Unusable("The file is not on one of Meta's hosts, so it was not fetched.")
        limit, content = line.settings.max_attachment_mb, bytearray()
        request = self._http.stream("GET", url, headers=_authorization(line))
        async with calling("WhatsApp", _DOWNLOAD_SECONDS), request as response:
            if not response.is_success:
                raise NotReached(f"WhatsApp answered {response.status_code} for the file.")
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > limit * 2**20:
                    raise Unusable(f"The file is over the limit of {limit:g} MB.")
        media_type = bare_type(text_at(found, "mime_type"))
        return Media(bytes(content), media_type or UNKNOWN)

    async def upload(self, line: Line, media: Media, filename: str) -> str:
        answer = await self._call(
            line,
            "POST",
            line.number_id,
            "media",
            extra_seconds=len(media.content) / UPLOAD_BYTES_A_SECOND,
            data={"messaging_product": "whatsapp", "type": media.media_type},
            files={"file": (filename, io.BytesIO(media.content), media.media_type)},
        )
        if id := id_at(answer, "id"):
            return id
        raise Unconfirmed("WhatsApp's answer has no id for the file.")

    async def templates(self, line: Line, business_account_id: str) -> list[Any]:
        found: list[Any] = []
        params = {"limit": "100"}
        for _ in range(_TEMPLATE_PAGES):
            page = await self._call(
                line, "GET", business_account_id, "message_templates", params=params
            )
            found += list_at(page, "data")
            if not text_at(page, "paging", "next"):
                break
            params["after"] = text_at(page, "paging", "cursors", "after")
        return [each for each in found if text_at(each, "status") == "APPROVED"]

    async def describe_number(self, line: Line) -> str:
        number = await self._call(line, "GET", line.number_id)
        return f"{text_at(number, 'verified_name')}, {text_at(number, 'display_phone_number')}"

    async def close(self) -> None:
        await self._http.aclose()

    async def _call(
        self, line: Line, method: str, *path: str, extra_seconds: float = 0, **options: Any
    ) -> Any:
        url = "/".join([line.api_url, *(quote(segment, safe="") for segment in path)])
        async with calling("WhatsApp", line.settings.timeout_seconds + extra_seconds):
            response = await self._http.request(
                method, url, headers=_authorization(line), **options
            )
        try:
            answer = response.json()
        except ValueError:
            answer = None
        if response.is_success:
            return answer
        if isinstance(code := value_at(answer, "error", "code"), int):
            raise MetaError(code, text_at(answer, "error", "error_data", "details"))
        # With no code it comes from a gateway, which may have passed the request on.
        problem = f"WhatsApp answered with HTTP {response.status_code}."
        if response.status_code in (408, 429, 503):
            raise NotReached(problem)
        raise Unconfirmed(problem) if response.is_server_error else Unusable(problem)


def may_see_token(url: str, base_url: str) -> bool:
    try:
        target, base = httpx.URL(url), httpx.URL(base_url)
    except httpx.InvalidURL:
        return False
    if (target.scheme, target.netloc) == (base.scheme, base.netloc):
        return True
    return target.scheme == "https" and target.port is None and target.host.endswith(_META_DOMAINS)


def _authorization(line: Line) -> dict[str, str]:
    return {"Authorization": f"Bearer {line.token}"}
