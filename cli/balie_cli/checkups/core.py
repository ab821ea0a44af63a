"""Checks what Balie runs on: its configuration, stores, models and the business's API."""

import importlib
import shutil
import subprocess

from redis.exceptions import RedisError

from balie_agent.adapters.arq_wakeups import open_redis
from balie_agent.adapters.business_api import BusinessApi
from balie_agent.adapters.rag_client import RagClient
from balie_agent.config.accounts import Account, Config
from balie_agent.settings import Settings
from balie_agent.wiring.core import build_core
from balie_agent.wiring.runtime import build_runtime
from balie_agent.wiring.shops import build_shop
from balie_cli.checkups.report import Report, of_account
from balie_cli.databases import SERVICES, opened
from balie_kit.config_file import load_config
from balie_kit.errors import Unavailable
from balie_migrations import require_current

SECONDS = 20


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
            report.ok(f"{'SQLite' if database.is_sqlite else 'PostgreSQL'}, up to date.")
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


async def check_rag(report: Report, url: str, config: Config) -> None:
    fix = "Start it with `balie up`, or check BALIE_RAG_URL and BALIE_RAG_KEY."
    rag = RagClient(url, config)
    for name, account in config.all_accounts().items():
        for collection in sorted({a.collection for a in account.agents.values() if a.collection}):
            with report.checking(of_account("RAG API", name), fix):
                path = f"/v1/collections/{collection}/search"
                response = await rag.send(name, "POST", path, json={"query": "help"})
                if response.status_code in (401, 403):
                    report.fault("It refuses the key. Check BALIE_RAG_KEY, or `rag_key`.")
                elif response.status_code == 404:
                    report.fault(f"It has no collection `{collection}`. Run `balie ingest`.")
                elif response.is_success:
                    report.ok(f"The collection `{collection}` can be searched.")
                else:
                    report.fault(f"It answers HTTP {response.status_code}. See its log.")
    await rag.close()


async def check_shop(report: Report, name: str, account: Account) -> None:
    with report.checking(of_account("Shop", name), "Check `shop`; docs/shops.md has the steps."):
        if not account.shop.is_set_up:
            report.note("None, so the agent has no order tools. See docs/shops.md.")
            return
        say = {"ok": report.ok, "note": report.note, "fault": report.fault}
        http = BusinessApi()
        try:
            async for finding in build_shop(http, account.shop, name).check():
                say[finding.level](finding.text)
        finally:
            await http.close()
