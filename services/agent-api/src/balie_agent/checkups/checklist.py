"""The five steps from an empty business to a first answer."""

import asyncio
from datetime import timedelta
from typing import get_args

from sqlalchemy import exists, select

from balie_agent.channels.whatsapp.settings import WhatsAppSettings
from balie_agent.checkups.chatwoot import check_chatwoot
from balie_agent.checkups.connections import check_rag, check_shop
from balie_agent.checkups.models import check_models
from balie_agent.checkups.report import Report
from balie_agent.checkups.whatsapp import check_whatsapp, is_set_up
from balie_agent.console.knowledge import Knowledge
from balie_agent.schema.runs import Run
from balie_agent.wiring.core import Core
from balie_contracts.health import SetupStep, StepName
from balie_kit import clock
from balie_kit.errors import BalieError, NotFound

# Trying the model costs money, and nothing about it changes without a restart.
_MODEL_CHECK_STANDS = timedelta(minutes=1)
_COUNT_SECONDS = 5


class Checklist:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._knowledge = Knowledge(core.config, core.rag.send)
        self._lines = WhatsAppSettings.read().lines(core.config)
        self._model: SetupStep | None = None
        self._model_due_at = clock.now()
        self._trying_the_model = asyncio.Lock()

    async def steps(self, account: str) -> list[SetupStep]:
        """As far as can be told without trying anything."""
        return [await self._untried(account, name) for name in get_args(StepName)]

    async def check(self, account: str, name: StepName) -> SetupStep:
        step = await self._untried(account, name)
        if step.state == "todo" or name == "first_question":
            return step
        if name != "model":
            return await self._try(account, name)
        async with self._trying_the_model:
            if self._model is None or clock.now() >= self._model_due_at:
                self._model = await self._try(account, name)
                self._model_due_at = clock.now() + _MODEL_CHECK_STANDS
            return self._model

    async def _untried(self, account: str, name: StepName) -> SetupStep:
        if not await self._is_there(account, name):
            return SetupStep(name=name, state="todo")
        if name == "model" and self._model:
            return self._model
        return SetupStep(name=name, state="done" if name == "first_question" else "unchecked")

    async def _is_there(self, account: str, name: StepName) -> bool:
        settings, business = self._core.settings, self._core.config.account(account)
        match name:
            case "knowledge":
                return await self._may_have_documents(account)
            case "model":
                return bool(settings.anthropic_api_key or settings.openai_base_url)
            case "channel":
                return is_set_up(self._lines.settings[account]) or business.chatwoot is not None
            case "shop":
                return business.shop.is_set_up
            case "first_question":
                asked = exists().where(Run.account == account, Run.ended_at.is_not(None))
                async with self._core.database.read() as session:
                    return bool(await session.scalar(select(asked)))

    async def _may_have_documents(self, account: str) -> bool:
        collections = self._knowledge.collections(account)
        for collection in collections:
            try:
                async with asyncio.timeout(_COUNT_SECONDS):
                    if (await self._knowledge.call(account, "GET", collection))["documents"]:
                        return True
            except NotFound:
                continue
            except (BalieError, TimeoutError):  # the check will say what is wrong
                return True
        return not collections  # agents with tools only need none

    async def _try(self, account: str, name: StepName) -> SetupStep:
        core, report = self._core, Report()
        business, public_url = core.config.account(account), core.settings.public_url
        match name:
            case "knowledge":
                await check_rag(report, core.rag, account, business)
            case "model":
                await check_models(report, core.settings, core.config)
            case "shop":
                await check_shop(report, account, business)
            case "channel":
                if is_set_up(self._lines.settings[account]):
                    await check_whatsapp(report, public_url, core.database, self._lines, account)
                await check_chatwoot(report, public_url, core.config, account)
        state = "fault" if report.faults else "done"
        return SetupStep.model_validate({"name": name, "state": state, "findings": report.findings})
