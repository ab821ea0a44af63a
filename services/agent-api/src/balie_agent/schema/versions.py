"""Every state that an account's settings have had."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base
from balie_contracts.agent_settings import VersionKind
from balie_kit.columns import SafeText


class SettingsVersion(Base):
    """Never changed once written, so a process may keep it. The highest is in force."""

    __tablename__ = "agent_settings_versions"

    account: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    # Both by scope and path: see `versions.snapshot`.
    file: Mapped[dict[str, Any]]
    console: Mapped[dict[str, Any]]
    kind: Mapped[VersionKind] = mapped_column(SafeText)
    restored_from: Mapped[int | None]
    agent: Mapped[str | None]  # the only one that it concerns, if there is only one
    changes: Mapped[list[Any]]
    changed_by: Mapped[str]
    created_at: Mapped[datetime]
