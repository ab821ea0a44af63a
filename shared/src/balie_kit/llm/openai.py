"""A server that speaks OpenAI's chat completions: OpenAI, Gemini, vLLM, Ollama, llama.cpp."""

import asyncio
import json

import httpx

from balie_kit.llm.chat_reply import read_completion
from balie_kit.llm.chat_request import Chat
from balie_kit.llm.dialect import Dialect
from balie_kit.llm.failures import no_answer, status_error, unreadable
from balie_kit.llm.port import ModelRequest, ModelResponse

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class OpenAICompatible:
    def __init__(
        self,
        name: str,
        base_url: str,
        api_key: str | None = None,
        reasoning_effort: str | None = None,
    ) -> None:
        self.name = name
        self._dialect = Dialect(reasoning_effort)
        base = httpx.URL(base_url)
        # Local servers print their address without the /v1 that they serve under.
        path = base.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._url = base.copy_with(path=f"{path}/chat/completions")
        headers = {"content-type": "application/json"}
        if api_key:
            headers["authorization"] = f"Bearer {api_key}"
        self._client = httpx.AsyncClient(headers=headers)

    async def complete(self, request: ModelRequest, timeout: float) -> ModelResponse:
        chat = Chat(request)
        try:
            async with asyncio.timeout(timeout):
                response = await self._post(chat, request.max_tokens, timeout)
        except (httpx.RequestError, TimeoutError) as error:
            raise no_answer(self.name, error, sent=not isinstance(error, _NEVER_SENT)) from None
        if not response.is_success:
            out_of_credit = b"insufficient_quota" in response.content
            raise status_error(
                self.name, response.status_code, response.headers, lasting=out_of_credit
            ).answered(response.status_code, _message(response))
        try:
            return read_completion(response.json(), request, chat)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise unreadable(self.name) from None

    async def close(self) -> None:
        await self._client.aclose()

    async def _post(self, chat: Chat, max_tokens: int, timeout: float) -> httpx.Response:
        """A refused parameter costs nothing, so it is mended within the same attempt."""
        dialect = known = self._dialect
        while True:
            response = await self._client.post(
                self._url,
                content=json.dumps(
                    {"model": self.name, **dialect.parameters(max_tokens), **chat.body}
                ),
                timeout=httpx.Timeout(timeout, connect=min(timeout / 2, 5)),
            )
            if response.is_success and dialect != known:
                self._dialect = dialect
            mended = dialect.after(response.text) if response.status_code in (400, 422) else None
            if mended is None:
                return response
            dialect = mended


def _message(response: httpx.Response) -> str:
    try:
        body = response.json()
        error = (body[0] if isinstance(body, list) else body)["error"]  # Gemini sends a list
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError):
        return response.text
