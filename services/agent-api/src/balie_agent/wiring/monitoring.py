"""Builds the gauges that describe the whole installation."""

from balie_agent.monitoring import Gauges
from balie_agent.wiring.core import Core, Part
from balie_kit.work.ports import Chore


def build_monitoring(core: Core) -> Part:
    gauges = Gauges(core.database, core.config, core.spend)
    return Part(chores=[Chore("measure_gauges", 10, gauges.measure)])
