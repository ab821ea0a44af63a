"""Catches a misspelt `BALIE_*` variable, which would otherwise leave a default in force."""

import difflib
import importlib
import os
import pkgutil
from collections.abc import Iterator
from pathlib import Path

import typer

from balie_kit.env_file import read_env_file
from balie_kit.errors import Misconfigured
from balie_kit.settings import Environment, variable_of

_PREFIX = "BALIE_"


def check_names() -> None:
    in_file = {name.upper() for name in read_env_file()}
    given = {name.upper() for name in os.environ} | in_file
    ours = {name for name in given if name.startswith(_PREFIX)}
    ours -= {name for name in ours if name.startswith(("BALIE_TEST_", "BALIE_EVAL_"))}
    if not ours - _known() or not _import_all_settings():
        return
    config = Path(
        os.environ.get("BALIE_CONFIG") or read_env_file().get("BALIE_CONFIG", "balie.yaml")
    )
    used = config.read_bytes().upper() if config.is_file() else b""
    known = {name.removeprefix(_PREFIX): name for name in _known()}
    for name in sorted(ours - set(known.values())):
        if f"${{{name}}}".encode(errors="replace") in used:
            continue
        if near := difflib.get_close_matches(name.removeprefix(_PREFIX), known, 1, cutoff=0.85):
            raise Misconfigured(f"{name} is no setting of Balie's. Did you mean {known[near[0]]}?")
        if name in in_file:  # Kubernetes, for one, puts names of its own in the environment
            typer.echo(f"balie: {name} in .env is no setting of Balie's, and is ignored.", err=True)


def _known() -> set[str]:
    def family(model: type[Environment]) -> Iterator[type[Environment]]:
        yield model
        for child in model.__subclasses__():
            yield from family(child)

    return {
        variable_of(model, name) for model in family(Environment) for name in model.model_fields
    }


def _import_all_settings() -> bool:
    """False in an image that lacks what one of the services needs."""
    modules = ["balie_kit.commands.connection", "balie_rag.settings"]
    modules += ["balie_agent.settings", "balie_agent.channel_settings"]
    try:
        channels = importlib.import_module("balie_agent.channels")
        for channel in pkgutil.iter_modules(channels.__path__):
            if Path(channels.__path__[0], channel.name, "settings.py").exists():
                modules.append(f"{channels.__name__}.{channel.name}.settings")
        for module in modules:
            importlib.import_module(module)
    except ModuleNotFoundError:
        return False
    return True
