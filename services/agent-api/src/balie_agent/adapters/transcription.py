"""Any service with OpenAI's `/audio/transcriptions`."""

from urllib.parse import urlsplit

from pydantic import BaseModel, Field, SecretStr, ValidationError

from balie_agent.adapters.calls import calling, new_client
from balie_agent.channels.ports import Media, NotReached, Transcription, Unconfirmed, Unusable

_WHO = "The transcription service"
_SECONDS = 40
# These services tell the format by the file's name.
_EXTENSIONS = {
    "audio/mpeg": "mp3",
    "audio/mp4": "m4a",
    "audio/aac": "aac",
    "audio/amr": "amr",
    "audio/wav": "wav",
}


class _Usage(BaseModel):
    seconds: float | None = Field(None, ge=0, le=86400)


class _Answer(BaseModel):
    text: str
    usage: _Usage | None = None


class OpenAITranscriber:
    def __init__(self, base_url: str, model: str | None, api_key: SecretStr | None) -> None:
        self._http = new_client()
        self._url = base_url.rstrip("/") + "/audio/transcriptions"
        # OpenAI retires `whisper-1`, which is the name that other servers answer to.
        self.is_openai = (urlsplit(base_url).hostname or "").endswith("api.openai.com")
        self.model = model or ("gpt-transcribe" if self.is_openai else "whisper-1")
        self._headers = {"Authorization": f"Bearer {api_key.get_secret_value()}"} if api_key else {}

    async def transcribe(self, audio: Media) -> Transcription:
        name = f"voice.{_EXTENSIONS.get(audio.media_type, 'ogg')}"
        async with calling(_WHO, _SECONDS):
            response = await self._http.post(
                self._url,
                headers=self._headers,
                data={"model": self.model},
                files={"file": (name, audio.content)},
            )
        problem = f"{_WHO} answered with HTTP {response.status_code}."
        if response.status_code == 429:
            raise NotReached(problem)
        if not response.is_success:
            raise Unconfirmed(problem) if response.is_server_error else Unusable(problem)
        try:
            answer = _Answer.model_validate_json(response.content)
        except ValidationError:
            raise Unconfirmed(f"{_WHO} answered without a transcript.") from None
        return Transcription(answer.text.strip(), answer.usage.seconds if answer.usage else None)

    async def close(self) -> None:
        await self._http.aclose()
