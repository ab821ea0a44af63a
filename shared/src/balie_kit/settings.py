"""The environment that both services read. Each adds its own names in a subclass."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BALIE_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        validate_by_name=True,
    )


class CommonSettings(Environment):
    data_dir: Path = Path(".balie")
    config: Path | None = None
    database_url: SecretStr | None = None
    database_timeout_seconds: float = Field(15, ge=1)
    admin_key: SecretStr | None = None
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)
    ] = "info"
    requests_per_minute: int = Field(6000, gt=0)

    model: str = "claude-sonnet-5-6"
    judge_model: str | None = None
    anthropic_api_key: SecretStr | None = Field(None, validation_alias="ANTHROPIC_API_KEY")
    anthropic_base_url: str | None = Field(None, validation_alias="ANTHROPIC_BASE_URL")
    anthropic_workspace_id: str | None = Field(None, validation_alias="ANTHROPIC_WORKSPACE_ID")
    openai_base_url: str | None = None
    openai_api_key: SecretStr | None = None
    openai_reasoning_effort: str | None = None

    def database_url_of(self, service: Literal["agent", "rag"]) -> str:
        """Embedded, each service has its own file, so an ingest never delays a webhook."""
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.data_dir / service}.db"

    def config_path(self) -> Path | None:
        """The file named by BALIE_CONFIG, else ./balie.yaml if there is one."""
        default = Path("balie.yaml")
        return self.config or (default if default.exists() else None)
