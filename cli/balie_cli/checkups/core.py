"""Checks what Balie runs on: its configuration, its programs and its stores."""

import importlib
import shutil
import subprocess

from redis.exceptions import RedisError
from sqlalchemy import select

from balie_agent.adapters.arq_wakeups import open_redis
from balie_agent.checkups.report import SECONDS, Report, of_account
from balie_agent.schema.versions import SettingsVersion
from balie_agent.settings import Settings
from balie_agent.versions.store import read
from balie_agent.wiring.core import build_core
from balie_agent.wiring.runtime import build_runtime
from balie_cli.databases import SERVICES, opened
from balie_kit.config_file import load_config
from balie_kit.database import Database
from balie_kit.errors import Unavailable
from balie_migrations import require_current


async def check_tools(report: Report, settings: Settings) -> None:
    with report.checking("Agents and tools"):
        without_models = {"anthropic_api_key": None, "openai_base_url": None}
        core = build_core(settings.model_copy(update=without_models), lambda _queue, _id: None)
        async with core.closing:
            build_runtime(core)
        accounts = core.config.all_accounts().values()
        report.ok(", ".join(name for account in accounts for name in account.agents))


def check_knowledge(report: Report, settings: Settings) -> None:
    with report.checking("Knowledge settings"):
        try:
            model = importlib.import_module("balie_rag.config").Config
        except ModuleNotFoundError:  # as in the agent's own image
            report.note("Not checked, since the RAG API is not installed here.")
            return
        importlib.import_module("balie_rag.settings").Settings()
        knowledge = load_config(settings.config_path(), model).knowledge
        report.ok("Valid.")
        _check_tesseract(report, knowledge.limits.ocr_languages.split("+"))


def _check_tesseract(report: Report, languages: list[str]) -> None:
    with report.checking("Tesseract", "Reinstall tesseract-ocr."):
        if not (program := shutil.which("tesseract")):
            report.note("Not installed, so scanned PDFs are refused. Install tesseract-ocr.")
            return
        command = [program, "--list-langs"]
        listed = subprocess.run(command, capture_output=True, check=True, timeout=SECONDS).stdout
        if missing := [name for name in languages if name.encode() not in listed.split()]:
            report.note(f"Install {', '.join(f'tesseract-ocr-{name}' for name in missing)}.")
        else:
            report.ok(f"Reads {', '.join(languages)}.")


async def check_stores(report: Report, settings: Settings) -> None:
    for service in SERVICES:
        with report.checking(f"Database ({service})"):
            async with opened(settings, service) as database:
                await require_current(database, service)
                overruled = await _set_in_the_console(database) if service == "agent" else []
            report.ok(f"{'SQLite' if database.is_sqlite else 'PostgreSQL'}, up to date.")
            if overruled:
                report.note(
                    f"The console overrules balie.yaml for {', '.join(overruled)}. Hand a value"
                    " back under Agent settings."
                )
    if settings.redis_url:
        with report.checking("Redis", "Check BALIE_REDIS_URL, and that Redis is running."):
            redis = open_redis(settings.redis_url.get_secret_value())
            try:
                await redis.ping()
            except RedisError as error:
                raise Unavailable(str(error)) from None
            finally:
                await redis.connection_pool.disconnect()
            report.ok("Answers.")


async def _set_in_the_console(database: Database) -> list[str]:
    async with database.read() as session:
        accounts = (await session.scalars(select(SettingsVersion.account).distinct())).all()
        return [
            of_account(f"{scope}.{path}" if scope else path, account)
            for account in accounts
            for scope, overrides in (await read(session, account)).console.items()
            for path in overrides
        ]
