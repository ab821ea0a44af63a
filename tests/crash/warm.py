"""Loaded once by the process that victims are forked from, so that a restart costs little."""

import gc
import os
import tempfile
from contextlib import chdir
from unittest.mock import patch

from sqlalchemy.orm import configure_mappers

import balie_cli.services
import balie_cli.variables  # noqa: F401
import tests.crash.storm  # noqa: F401 - all that chaos.py imports, as each child runs that again
from balie_agent.app import create_app
from balie_agent.settings import Settings
from balie_kit.llm.prices import PriceList
from tests.support.economy import postpone_validators

postpone_validators()
# Building an application starts nothing, and loads all that is loaded on first use.
with (
    tempfile.TemporaryDirectory() as folder,
    chdir(folder),
    patch.dict(os.environ, {"ANTHROPIC_API_KEY": "unused"}, clear=True),
):
    create_app(Settings())
PriceList({}).knows("claude-sonnet-5-6")
configure_mappers()
gc.freeze()  # or each child would scan, and so copy, all of it
