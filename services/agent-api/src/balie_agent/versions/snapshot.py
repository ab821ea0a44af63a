"""One version of an account's settings: the console's values, over balie.yaml's, over defaults."""

from dataclasses import dataclass, field, replace
from typing import Any, Self, TypedDict

from balie_agent.config import editable
from balie_agent.config.accounts import Account
from balie_agent.config.editable import DEFAULTS, SHARED, Values, scope_of
from balie_contracts import agent_settings as wire


class Override(TypedDict):
    """A value that was set in the console or over the API."""

    value: Any  # None for a topic of balie.yaml that was taken away
    replaced: Any  # what balie.yaml or the default said at the time
    by: str
    at: str
    version: int


@dataclass(frozen=True)
class Snapshot:
    """A method that takes an agent covers its own values and the shared ones."""

    version: int = 0
    file: dict[str, Values] = field(default_factory=dict)
    console: dict[str, dict[str, Override]] = field(default_factory=dict)

    def beneath(self, agent: str) -> Values:
        """What would hold if the console had set nothing."""
        return DEFAULTS | self.file.get(SHARED, {}) | self.file.get(agent, {})

    def overrides(self, agent: str) -> dict[str, Override]:
        return self.console.get(SHARED, {}) | self.console.get(agent, {})

    def values(self, agent: str) -> Values:
        return _overridden(self.beneath(agent), self.overrides(agent))

    def source(self, agent: str, path: str) -> wire.Source:
        scope = scope_of(path, agent)
        if path in self.console.get(scope, {}):
            return "console"
        return "balie.yaml" if path in self.file.get(scope, {}) else "default"

    def with_overrides(self, agent: str, overrides: dict[str, Override]) -> Self:
        console = {
            scope: {path: it for path, it in overrides.items() if scope_of(path, agent) == scope}
            for scope in (SHARED, agent)
        }
        return replace(self, console=self.console | console)

    def applied_to(self, account: Account) -> Account:
        """An agent that balie.yaml did not have at this version stays as it is."""
        scopes = {
            scope: _overridden(values, self.console.get(scope, {}))
            for scope, values in self.file.items()
        }
        return editable.applied(account, scopes)

    def changes_since(self, earlier: "Snapshot") -> list[wire.Change]:
        """Each value that is different, or that has passed to or from the console."""
        changes = []
        for scope in filter(earlier.file.__contains__, self.file):
            before, after = earlier.values(scope), self.values(scope)
            moved = earlier.overrides(scope).keys() ^ self.overrides(scope).keys()
            changes += [
                wire.Change(
                    agent=scope or None,
                    field=path,
                    before=before.get(path),
                    after=after.get(path),
                    source=self.source(scope, path),
                )
                for path in before | after
                if scope_of(path, scope) == scope
                and (before.get(path) != after.get(path) or path in moved)
            ]
        return changes


def _overridden(values: Values, overrides: dict[str, Override]) -> Values:
    merged = values | {path: override["value"] for path, override in overrides.items()}
    return {path: it for path, it in merged.items() if it or not editable.is_topic(path)}
