"""docs/configuration.md names every variable and key, with the default that the code has."""

import re
from decimal import Decimal
from pathlib import Path
from typing import get_args, get_origin
from zoneinfo import ZoneInfo

import yaml
from pydantic import BaseModel

from balie_agent.channel_settings import ChannelSettings
from balie_agent.channels.whatsapp.settings import WhatsAppSettings
from balie_agent.config.accounts import Config as AgentConfig
from balie_agent.config.texts import TEXTS
from balie_agent.settings import Settings as AgentSettings
from balie_kit.commands.connection import ClientSettings
from balie_rag.config import Config as RagConfig
from balie_rag.settings import Settings as RagSettings
from tests.deploy.environments import REPOSITORY

MANUAL = REPOSITORY / "docs/configuration.md"


def documented(part):
    """The default's cell for each row. A heading such as `agents.*` goes before its rows' keys."""
    rows, prefix = {}, ""
    for line in MANUAL.read_text().split(f"\n## {part}\n")[1].split("\n## ")[0].splitlines():
        if line.startswith("#"):
            prefix = "".join(f"{name}." for name in re.findall(r"`(.+?)`", line))
        elif row := re.match(r"\| `(\S+)` \|([^|]*)\|", line):
            rows[prefix + row[1]] = row[2].strip()
    return rows


def section_in(annotation):
    """The model inside a type, and `.*` if there can be several."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation, ""
    for model, star in filter(None, map(section_in, get_args(annotation))):
        return model, ".*" if get_origin(annotation) in (dict, list) else star
    return None


def keys_of(model, prefix=""):
    for name, field in model.model_fields.items():
        if (inner := section_in(field.annotation)) and prefix + name != "accounts":
            yield from keys_of(inner[0], f"{prefix}{name}{inner[1]}.")
        else:
            yield prefix + (field.alias or name), field


def agrees(cell, field):
    if field.is_required():
        return cell == "required"
    default = field.get_default(call_default_factory=True)
    if not (shown := re.fullmatch(r"`([^`]*)`", cell)):  # words stand for "not set"
        return cell != "required" and default in (None, "", [], {})
    value = yaml.safe_load(shown[1])
    if isinstance(default, Decimal):
        return Decimal(str(value)) == default
    return value == (str(default) if isinstance(default, Path | ZoneInfo) else default)


def assert_complete(rows, fields):
    assert (sorted(fields.keys() - rows), sorted(rows.keys() - fields)) == ([], [])
    assert {key: cell for key, cell in rows.items() if not agrees(cell, fields[key])} == {}


def test_every_environment_variable():
    fields = {
        field.validation_alias or f"BALIE_{name.upper()}": field
        for model in (ClientSettings, AgentSettings, ChannelSettings, WhatsAppSettings, RagSettings)
        for name, field in model.model_fields.items()
    }
    assert_complete(documented("Environment"), fields)


def test_every_key_of_balie_yaml():
    fields = dict(keys_of(AgentConfig)) | dict(keys_of(RagConfig))
    del fields["knowledge"]  # a placeholder in the agent's model
    assert_complete(documented("balie.yaml"), fields)
    assert [name for name in TEXTS if f"`{name}`" not in MANUAL.read_text()] == []


def test_every_variable_of_compose():
    used = set(re.findall(r"\$\{(\w+):", (REPOSITORY / "compose.yaml").read_text()))
    assert used - documented("Environment").keys() == documented("Compose").keys()
