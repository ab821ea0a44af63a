"""The environment that both services read. Each adds its own names in a subclass."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, InitSettingsSource, SettingsConfigDict
from pydantic_settings import PydanticBaseSettingsSource as Source

from balie_kit.env_file import read_env_file


class Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BALIE_", env_ignore_empty=True, extra="ignore", validate_by_name=True
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: Source,
        env_settings: Source,
        dotenv_settings: Source,
        file_secret_settings: Source,
    ) -> tuple[Source, ...]:
        in_file = {name.upper(): value for name, value in read_env_file().items()}
        variables = {name: variable_of(cls, name) for name in cls.model_fields}
        values = {name: in_file[each] for name, each in variables.items() if each in in_file}
        return init_settings, env_settings, InitSettingsSource(settings_cls, values)


def variable_of(model: type[Environment], field: str) -> str:
    return str(model.model_fields[field].validation_alias or f"BALIE_{field.upper()}")


def _hard_to_guess(key: SecretStr) -> SecretStr:
    if len(key) < 16:
        raise ValueError("use at least 16 characters; `openssl rand -hex 24` makes a good key")
    return key


class CommonSettings(Environment):
    data_dir: Path = Path(".balie")
    config: Path | None = None
    database_url: SecretStr | None = None
    database_timeout_seconds: float = Field(15, ge=1)
    admin_key: Annotated[SecretStr, AfterValidator(_hard_to_guess)] | None = None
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
