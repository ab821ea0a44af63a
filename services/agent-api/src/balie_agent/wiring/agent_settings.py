"""Builds the editing of an agent's settings, and trials of them."""

from dataclasses import replace

from balie_agent.runs.host import Resources
from balie_agent.runs.metering import Meter
from balie_agent.trials.routes import trials_router
from balie_agent.trials.service import Trials
from balie_agent.trials.stand_ins import TrialSpend
from balie_agent.versions.editing import Editor
from balie_agent.versions.routes import settings_router
from balie_agent.wiring.core import Core, Part


def build_agent_settings(core: Core, resources: Resources) -> Part:
    is_only_process = core.database.is_sqlite and core.settings.redis_url is None
    editor = Editor(core.database, core.config, core.versions, is_only_process)
    spend = TrialSpend(core.database, core.config, core.outbox)
    meter = Meter(resources.models.prices(core.config.prices), spend, core.outages)
    trials = Trials(replace(resources, meter=meter), spend, editor)
    return Part(routers=[settings_router(editor), trials_router(trials)])
