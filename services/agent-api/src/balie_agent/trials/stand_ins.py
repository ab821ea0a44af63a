"""What a trial has in the place of each thing through which a run writes."""

from datetime import date
from decimal import Decimal

from balie_agent.agent.transcript import Transcript
from balie_agent.conversations.identity import Identity
from balie_agent.effects.ports import Operation, Proposal
from balie_agent.effects.weighing import DRAFT_ONLY, Origin, weigh
from balie_agent.runs.journal import Journal
from balie_agent.runs.spend import WARNING_PERCENT, Spend
from balie_agent.schema.effects import Effect
from balie_agent.schema.runs import Run, StoredResult
from balie_agent.tools.paging import ReadData
from balie_agent.trials.scenes import Scene
from balie_kit.database import Database
from balie_kit.work.leases import Lease


class Notebook(Journal):
    """Keeps the steps in the transcript. It has no database to write them to."""

    def __init__(self, run: Run) -> None:
        self.lease = Lease(run.id, run)
        self.transcript = Transcript()

    async def commit(self) -> None:
        return


class Rehearsal:
    """Weighs an effect by the real ledger, and then takes it as done without making it."""

    def __init__(self, database: Database, scene: Scene) -> None:
        self._database = database
        self._case = scene.case
        self._asked_at = scene.asked_at
        earlier = scene.memory.effects if scene.memory else []
        self.rehearsed = [each.effect(scene.case.run.account) for each in earlier]
        self.touched: dict[str, Effect] = {}  # in this turn; a repeat may give a real one

    async def request(
        self, origin: Origin, operation: Operation, proposal: Proposal, customer: Identity
    ) -> tuple[Effect, bool]:
        async with self._database.read() as session:
            effect, is_new = await weigh(
                session,
                origin,
                self._case.customer.id,
                operation,
                proposal,
                self.rehearsed,
                self._asked_at,
            )
        if is_new:
            if self._case.agent.draft_only and not effect.approval_reason:
                effect.approval_reason = DRAFT_ONLY
            effect.status = "waiting" if effect.approval_reason else "done"
            effect.approval = "pending" if effect.approval_reason else None
            self.rehearsed.append(effect)
        self.touched[effect.id] = effect
        return effect, is_new


class LoosePages(ReadData):
    def __init__(self) -> None:
        self._kept: dict[str, StoredResult] = {}

    async def _keep(self, stored: StoredResult) -> None:
        self._kept[stored.token] = stored

    async def _find(self, token: str, conversation_id: str) -> StoredResult | None:
        return self._kept.get(token)


class TrialSpend(Spend):
    """Real money, under the saved cap. What lies past the warning is kept for customers."""

    def _cap(self, account: str, agent: str) -> Decimal:
        return super()._cap(account, agent) * WARNING_PERCENT / 100

    async def may_free_up(self, run: Run, day: date, needed: Decimal) -> bool:
        return False

    async def _alert_once(
        self, account: str, agent: str, day: date, percent: int, kind: str, text: str
    ) -> None:
        return
