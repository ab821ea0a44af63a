"""Gives the loop the real model, search and lookups, and nothing that it could write with."""

from dataclasses import replace

from balie_agent.agent.endings import Ending
from balie_agent.agent.memory import Past
from balie_agent.agent.situation import Situation
from balie_agent.config.agents import Refunds
from balie_agent.runs import attachments
from balie_agent.runs.case import Case
from balie_agent.runs.host import DurableHost, Resources
from balie_agent.tools.executor import Executor
from balie_agent.tools.registry import Toolbox
from balie_agent.trials.stand_ins import LoosePages, Notebook, Rehearsal


class TrialHost(DurableHost):
    ending: Ending  # once the loop has run

    def __init__(self, resources: Resources, case: Case, past: Past, rehearsal: Rehearsal) -> None:
        self._pages = LoosePages()
        executor = Executor(self._pages, is_counted=False)
        resources = replace(resources, effects=rehearsal, executor=executor)
        super().__init__(resources, Notebook(case.run))
        self._case, self._past = case, past

    async def situation(self) -> Situation:
        viewable: set[int] = set()
        if self.model and self._case.agent.show_attachments_to_model:
            viewable = await attachments.viewable(self._shared.database, self._case.messages)
        return self._case.situation(viewable)

    async def close(self, ending: Ending, *, unless_unread: bool) -> None:
        self.ending = ending

    def _refund_rules(self) -> list[Refunds]:
        return [self._case.agent.refunds]

    @property
    def _toolbox(self) -> Toolbox:
        return Toolbox(super()._toolbox.tools | {self._pages.name: self._pages})
