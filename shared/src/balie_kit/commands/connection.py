"""How a command finds the running services: the environment, else what `balie up` left behind."""

import os
from pathlib import Path

import httpx
from pydantic import BaseModel, SecretStr

from balie_kit.errors import BalieError, Misconfigured, Unavailable
from balie_kit.settings import CommonSettings


class ClientSettings(CommonSettings):
    agent_url: str | None = None
    rag_url: str | None = None
    api_key: SecretStr | None = None


class LocalServices(BaseModel):
    """Where `balie up` last served from this data folder, and the admin key if it made one."""

    agent_url: str = "http://127.0.0.1:8000"
    rag_url: str = "http://127.0.0.1:8001"
    admin_key: str | None = None

    @classmethod
    def load(cls, data_dir: Path) -> "LocalServices":
        path = data_dir / "cli.json"
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()

    def save(self, data_dir: Path) -> None:
        draft = data_dir / "cli.json.new"
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(self.model_dump_json(indent=2))
        draft.replace(data_dir / "cli.json")


class ServiceError(BalieError):
    def __init__(self, detail: str, status: int) -> None:
        super().__init__(detail)
        self.status = status


class _Transport(httpx.HTTPTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        try:
            return super().handle_request(request)
        except httpx.TransportError as error:
            address = f"{request.url.scheme}://{request.url.netloc.decode()}"
            raise Unavailable(
                f"No answer from {address} ({error}). Is `balie up` running?"
            ) from None


def _raise_problem(response: httpx.Response) -> None:
    if response.is_error:
        response.read()
        is_problem = response.headers.get("content-type", "").startswith("application/problem")
        detail = response.json()["detail"] if is_problem else f"HTTP {response.status_code}"
        raise ServiceError(detail, response.status_code)


def client(url: str, key: str) -> httpx.Client:
    """Raises `ServiceError` for an error status and `Unavailable` for no answer."""
    return httpx.Client(
        base_url=url,
        headers={"Authorization": f"Bearer {key}"},
        timeout=httpx.Timeout(1800, connect=5),
        transport=_Transport(),
        event_hooks={"response": [_raise_problem]},
    )


def agent_client() -> httpx.Client:
    settings = ClientSettings()
    local = LocalServices.load(settings.data_dir)
    return client(settings.agent_url or local.agent_url, _key(settings, local))


def rag_client() -> httpx.Client:
    settings = ClientSettings()
    local = LocalServices.load(settings.data_dir)
    return client(settings.rag_url or local.rag_url, _key(settings, local))


def _key(settings: ClientSettings, local: LocalServices) -> str:
    if key := settings.api_key or settings.admin_key:
        return key.get_secret_value()
    if local.admin_key:
        return local.admin_key
    raise Misconfigured("No key. Run `balie up` in this folder first, or set BALIE_API_KEY.")
