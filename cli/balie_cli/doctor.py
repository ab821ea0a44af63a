"""`balie doctor`: is everything set up, and does each connection work?"""

import asyncio
import logging
from typing import Annotated

import typer
from pydantic import SecretStr

from balie_agent.adapters.rag_client import RagClient
from balie_agent.channel_settings import ChannelSettings
from balie_agent.channels.whatsapp.settings import WhatsAppSettings
from balie_agent.checkups import chatwoot, connections, models, whatsapp
from balie_agent.checkups.report import Report
from balie_agent.settings import Settings
from balie_cli.checkups import channels, core, tools
from balie_cli.checkups.report import PrintedReport
from balie_kit.commands.connection import LocalServices
from balie_kit.database import Database

SendTest = Annotated[
    bool, typer.Option("--send-test", help="Also send a test notification and a test event.")
]


def doctor(send_test: SendTest = False) -> None:
    """Check the configuration and every connection, and say what to fix.

    It makes a few small calls to each model, and one to the transcription service.
    """
    logging.getLogger("apprise").disabled = True  # it would print parts of a URL
    report = PrintedReport()
    asyncio.run(_examine(report, send_test))
    plural = "" if report.faults == 1 else "s"
    typer.echo(f"\n{report.faults or 'No'} fault{plural}.")
    raise typer.Exit(1 if report.faults else 0)


async def _examine(report: Report, send_test: bool) -> None:
    settings = config = None
    with report.checking("Configuration"):
        settings = _settings()
        config = settings.load_config()
        path = settings.config_path()
        report.ok(f"{path} is valid." if path else "No balie.yaml, so the defaults apply.")
    if settings is None:
        return
    is_new = not settings.database_url and not settings.data_dir.exists()
    if is_new:
        with report.checking("Databases and RAG API"):
            report.note("Balie has not been started here yet. `balie up` sets them up.")
    else:
        await core.check_stores(report, settings)
    if config is None:
        return
    await core.check_tools(report, settings)
    core.check_knowledge(report, settings)
    if not is_new:
        rag = RagClient(settings.rag_url, config)
        for name, account in config.all_accounts().items():
            await connections.check_rag(report, rag, name, account)
        await rag.close()
    await models.check_models(report, settings, config)
    for name, account in config.all_accounts().items():
        await connections.check_shop(report, name, account)
        await tools.check_mcp(report, settings, name, account)
        await channels.check_notifications(report, name, account, send_test)
        await chatwoot.check_chatwoot(report, settings.public_url, config, name)
    with report.checking("WhatsApp"):
        lines = WhatsAppSettings.read().lines(config)
        database = Database(settings.database_url_of("agent"))
        for name in lines.settings:
            await whatsapp.check_whatsapp(
                report, settings.public_url, database, lines, name, is_new=is_new
            )
        await database.close()
        if not is_new:
            await channels.check_backlog(report, settings)
        await channels.check_transcription(report, ChannelSettings.read())


def _settings() -> Settings:
    """With what `balie up` chose for itself where the environment says nothing."""
    settings = Settings()
    local = LocalServices.load(settings.data_dir)
    if "rag_url" not in settings.model_fields_set:
        settings.rag_url = local.rag_url
    if local.admin_key and not settings.admin_key:
        settings.admin_key = SecretStr(local.admin_key)
    return settings
