"""What a request to change the settings comes to. Nothing here reads or writes."""

import difflib
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import ValidationError

from balie_agent.config import editable
from balie_agent.config.accounts import Config
from balie_agent.config.agents import Agent
from balie_agent.config.business import Business, Weekday
from balie_agent.config.editable import DEFAULTS, Values, is_topic
from balie_agent.versions.snapshot import Override, Snapshot
from balie_contracts import agent_settings as wire
from balie_kit import clock
from balie_kit.config_file import describe
from balie_kit.errors import Invalid

# Ignored, so that what GET gave can be edited and sent back.
_ONLY_SHOWN = ("agent", "business_language", "sources")
_IN_THE_FILE = {*Config.model_fields, *Agent.model_fields, *Business.model_fields}


@dataclass(frozen=True)
class Edit:
    """Only what differs from the version that its author saw."""

    values: Values
    resets: list[str]

    @classmethod
    def of(cls, patch: wire.SettingsPatch, seen: Snapshot, agent: str) -> "Edit":
        given = {k: v for k, v in (patch.model_extra or {}).items() if k not in _ONLY_SHOWN}
        for name in given:
            _require_editable(name)
        known, resets, wanted = seen.values(agent), list(patch.reset), {}
        for path, value in editable.flatten(given).items():
            if value is None and not _can_be_none(path):
                resets.append(path)
            elif editable.is_group(path):
                raise Invalid(f"{path}: Input should be an object")
            else:
                wanted[path] = _merged(path, known.get(path), value)
        paths = [*known, *seen.overrides(agent)]
        resets = [path for each in resets for path in _under(each, paths)]
        if both := [path for path in resets if path in wanted]:
            raise Invalid(f"{both[0]}: give it a value or reset it, not both")
        return cls(
            {path: value for path, value in _checked(wanted).items() if value != known.get(path)},
            [path for path in resets if path in seen.overrides(agent)],
        )

    @classmethod
    def back_to(cls, old: Snapshot, seen: Snapshot, agent: str) -> "Edit":
        """Also where balie.yaml has changed since: that value then passes to the console."""
        then, now, beneath = old.values(agent), seen.values(agent), seen.beneath(agent)
        resets = [
            path
            for path in seen.overrides(agent)
            if path not in old.overrides(agent) and beneath.get(path) == then.get(path)
        ]
        differing = [path for path in then | now if then.get(path) != now.get(path)]
        return cls({path: then.get(path) for path in differing if path not in resets}, resets)

    def clashes(self, seen: Snapshot, newest: Snapshot, agent: str) -> list[str]:
        """The paths where it would undo what someone else has done since `seen`."""
        before, now = seen.values(agent), newest.values(agent)
        beneath = newest.beneath(agent)
        outcome = self.values | {path: beneath.get(path) for path in self.resets}
        return [path for path, it in outcome.items() if now.get(path) not in (before.get(path), it)]

    def made_on(self, newest: Snapshot, agent: str, by: str) -> Snapshot:
        overrides, beneath, now = (
            newest.overrides(agent),
            newest.beneath(agent),
            newest.values(agent),
        )
        for path in self.resets:
            overrides.pop(path, None)
        for path, value in self.values.items():
            if value is None and path not in beneath:  # a topic that only the console had
                overrides.pop(path, None)
            elif value != now.get(path):
                overrides[path] = Override(
                    value=value,
                    replaced=beneath.get(path),
                    by=by,
                    at=clock.now().isoformat(),
                    version=newest.version + 1,
                )
        return newest.with_overrides(agent, overrides)


def _require_editable(name: str) -> None:
    if name in editable.NAMES:
        return
    near = difflib.get_close_matches(name, editable.NAMES, n=1)
    fix = f"did you mean `{near[0]}`?" if near else f"use {', '.join(editable.NAMES)}"
    if name in _IN_THE_FILE:
        raise Invalid(f"{name}: this can only be set in balie.yaml; {fix}")
    raise Invalid(f"unknown key `{name[:100]}`; {fix}")


def _can_be_none(path: str) -> bool:
    """There `null` means what it does in balie.yaml: no automatic refunds, say."""
    return is_topic(path) or (path in DEFAULTS and DEFAULTS[path] is None)


def _merged(path: str, old: Any, new: Any) -> Any:
    if not (isinstance(new, dict) and (new or path != "hours")):  # `hours: {}` is always open
        return new
    merged = (old if isinstance(old, dict) else {}) | new
    closed = [day for day in get_args(Weekday) if path == "hours" and merged.get(day) is None]
    merged = {key: value for key, value in merged.items() if key not in closed}
    if closed and not merged:  # stored, that would mean the opposite
        raise Invalid("hours: give the hours of at least one day, or `{}` to be always open")
    return merged


def _under(prefix: str, paths: list[str]) -> list[str]:
    is_group = editable.is_group(prefix)
    found = [it for it in paths if it == prefix or (is_group and it.startswith(f"{prefix}."))]
    if not found and prefix != editable.TOPICS:
        raise Invalid(f"{prefix[:100]}: there is no such setting")
    return found


def _checked(values: Values) -> Values:
    removed = {path: None for path, it in values.items() if it is None and is_topic(path)}
    try:
        return editable.normalised({k: v for k, v in values.items() if k not in removed}) | removed
    except ValidationError as error:
        raise Invalid(describe(error.errors())) from error
