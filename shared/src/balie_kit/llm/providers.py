"""Chooses the main model and the judge from the environment."""

from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

import structlog
from pydantic import AnyHttpUrl

from balie_kit import tracing
from balie_kit.errors import Misconfigured
from balie_kit.llm.port import LanguageModel
from balie_kit.llm.prices import Price, PriceList
from balie_kit.settings import CommonSettings
from balie_kit.tracing.models import TracedModel

CLAUDE_JUDGE = "claude-haiku-5-5"

log = structlog.get_logger()


@dataclass(frozen=True)
class Models:
    """No `main` means quote mode. No `judge` leaves the checks that code makes."""

    main: LanguageModel | None = None
    judge: LanguageModel | None = None
    local: frozenset[str] = frozenset()  # those on this machine or its own network

    def prices(self, overrides: Mapping[str, Price]) -> PriceList:
        return PriceList(overrides, self.local)

    async def close(self) -> None:
        if self.main:
            await self.main.close()
        if self.judge and self.judge is not self.main:
            await self.judge.close()


def build_models(settings: CommonSettings) -> Models:
    if not (settings.anthropic_api_key or settings.openai_base_url):
        return Models()
    name = settings.model.strip()
    on_claude = _is_on_claude(name, settings)
    if not on_claude and "model" not in settings.model_fields_set:
        log.warning("model_not_named", fix="Set BALIE_MODEL to the name that your server uses.")
    main = _connect(name, settings)
    judge = (settings.judge_model or "").strip() or (CLAUDE_JUDGE if on_claude else name)
    names = {name} if judge.lower() == "off" else {name, judge}
    other = None if judge not in names else main if judge == name else _connect(judge, settings)
    is_local = _is_local(settings.openai_base_url or "")
    local = (each for each in names if is_local and not _is_on_claude(each, settings))
    return Models(main, other, frozenset(local))


def _is_local(url: str) -> bool:
    host = urlsplit(url.strip()).hostname or ""
    try:
        return not ip_address(host).is_global
    except ValueError:  # a name without a dot is a container's or a neighbour's
        return "." not in host or host.endswith((".internal", ".local", ".localhost", ".lan"))


def _is_on_claude(name: str, settings: CommonSettings) -> bool:
    """With both providers the name decides. A single one gets any name: it may be a gateway."""
    if not settings.anthropic_api_key:
        return False
    return not settings.openai_base_url or name.lower().startswith("claude")


def _connect(name: str, settings: CommonSettings) -> LanguageModel:
    model = _client(name, settings)
    provider = "anthropic" if _is_on_claude(name, settings) else "openai"
    return TracedModel(model, provider) if tracing.is_on() else model


def _client(name: str, settings: CommonSettings) -> LanguageModel:
    # A provider is imported only when used: the Anthropic SDK alone takes tens of megabytes.
    if _is_on_claude(name, settings):
        from balie_kit.llm.claude import Claude

        assert settings.anthropic_api_key
        key = _header_value("ANTHROPIC_API_KEY", settings.anthropic_api_key.get_secret_value())
        url, workspace = settings.anthropic_base_url, settings.anthropic_workspace_id
        return Claude(
            name,
            key,
            url and _address("ANTHROPIC_BASE_URL", url),
            workspace and _header_value("ANTHROPIC_WORKSPACE_ID", workspace),
        )

    from balie_kit.llm.openai import OpenAICompatible

    assert settings.openai_base_url
    secret = settings.openai_api_key
    return OpenAICompatible(
        name,
        _address("BALIE_OPENAI_BASE_URL", settings.openai_base_url),
        _header_value("BALIE_OPENAI_API_KEY", secret.get_secret_value()) if secret else None,
        settings.openai_reasoning_effort,
    )


def _address(variable: str, url: str) -> str:
    try:
        AnyHttpUrl(url)
    except ValueError:
        raise Misconfigured(f"{variable} must be an address like http://host:port.") from None
    return url.strip()


def _header_value(variable: str, key: str) -> str:
    key = key.strip()
    if not (key and key.isascii() and key.isprintable()):
        raise Misconfigured(f"{variable} is blank or holds a character that no key has.")
    return key
