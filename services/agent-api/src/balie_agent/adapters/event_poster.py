"""Posts events to the URLs in balie.yaml."""

from balie_agent.adapters.calls import calling, new_client
from balie_kit.errors import Unavailable

_SECONDS = 10


class HttpPoster:
    def __init__(self) -> None:
        self._http = new_client()

    async def post(self, url: str, content: bytes, headers: dict[str, str]) -> None:
        """Redirects are not followed, and the answer's body is not read."""
        request = self._http.stream("POST", url, content=content, headers=headers)
        async with calling("The webhook", _SECONDS), request as response:
            if not response.is_success:
                raise Unavailable(f"The webhook answered with HTTP {response.status_code}.")

    async def close(self) -> None:
        await self._http.aclose()
