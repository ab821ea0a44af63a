"""An agent's settings, and their versions. The names are those of balie.yaml."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from balie_contracts.base import RequestModel, ResponseModel

Source = Literal["default", "balie.yaml", "console"]
VersionKind = Literal["file", "edit", "restore"]
VersionNumber = Annotated[int, Field(ge=1, lt=2**31)]

_SHARED = "Shared by all the agents of the account."
_SEEN = "The version that you last read. If what you change was changed since, you get a 409."


class Provenance(ResponseModel):
    """Who set one value. All but `source` are only for a value that the console set."""

    source: Source = Field(description="`console` also stands for this API.")
    changed_by: str | None = None
    changed_at: datetime | None = None
    version: int | None = None
    beneath: Any = Field(None, description="The value that a `reset` would bring back.")
    beneath_source: Source | None = None
    beneath_changed: bool = Field(
        False, description="balie.yaml has changed this value since, to no effect."
    )


class AgentSettings(ResponseModel):
    agent: str
    version: int = Field(description="It counts the changes of the whole account.")
    business_language: str = Field(description="Only set in balie.yaml.")
    policy: str
    tone: str
    ask_if_helped: bool
    always_escalate: dict[str, dict[str, Any]]
    limits: dict[str, Any]
    refunds: dict[str, Any]
    timezone: str = Field(description=_SHARED)
    hours: dict[str, str] = Field(description=_SHARED)
    closed_on: list[date] = Field(description=_SHARED)
    texts: dict[str, dict[str, str]] = Field(description=_SHARED)
    handoff: dict[str, float] = Field(description=_SHARED)
    approvals_expire_after_hours: float = Field(description=_SHARED)
    sources: dict[str, Provenance] = Field(description="By path, such as `limits.turns`.")


class SettingsPatch(RequestModel):
    """Any of the settings that `GET` shows. Objects are merged, and lists replaced."""

    # The models of balie.yaml check the settings themselves.
    model_config = ConfigDict(
        extra="allow", json_schema_extra={"examples": [{"policy": "Returns are free."}]}
    )

    version: VersionNumber | None = Field(None, description=_SEEN)
    reset: list[str] = Field(
        [],
        max_length=1000,
        description="Paths to hand back to balie.yaml, such as `policy` or `limits.turns`.",
    )


class Restoration(RequestModel):
    to: VersionNumber = Field(description="The version whose values come back.", examples=[1])
    version: VersionNumber | None = Field(None, description=_SEEN, examples=[None])


class Change(ResponseModel):
    agent: str | None = Field(description="None for a setting that all agents share.")
    field: str = Field(examples=["limits.turns"])
    before: Any
    after: Any
    source: Source = Field(description="Of the value after the change.")


class SettingsVersion(ResponseModel):
    version: int
    kind: VersionKind = Field(description="`file`: Balie started with a changed balie.yaml.")
    restored_from: int | None
    changed_by: str
    created_at: datetime
    changes: list[Change]
