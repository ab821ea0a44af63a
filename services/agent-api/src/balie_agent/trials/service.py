"""Runs the agent's own loop in memory, under saved or drafted settings.

Nothing is stored but what the model cost, so no queue, report or export can hold a trial.
"""

import asyncio

from sqlalchemy import select

from balie_agent.agent import loop
from balie_agent.config.accounts import Account
from balie_agent.runs.host import Resources
from balie_agent.runs.reading import RunReader
from balie_agent.runs.spend import WARNING_PERCENT
from balie_agent.schema.conversations import Message
from balie_agent.schema.runs import Run
from balie_agent.trials import scenes
from balie_agent.trials.host import TrialHost
from balie_agent.trials.outcome import outcome_of
from balie_agent.trials.stand_ins import Rehearsal, TrialSpend
from balie_agent.versions.editing import Editor
from balie_contracts import trials as wire
from balie_contracts.agent_settings import SettingsPatch
from balie_kit.errors import Conflict, Forbidden, NotFound
from balie_kit.keys import Caller
from balie_kit.language import fold
from balie_kit.work.leases import LeaseLost

_AT_ONCE = 4  # in one process, which also takes the webhooks
_RUNS_LOOKED_AT = 300


class Trials:
    def __init__(self, resources: Resources, spend: TrialSpend, editor: Editor) -> None:
        """The meter of `resources` must charge `spend`."""
        self._resources = resources
        self._database = resources.database
        self._spend = spend
        self._editor = editor
        self._room = asyncio.Semaphore(_AT_ONCE)

    async def run(self, caller: Caller, agent: str, request: wire.TrialRequest) -> wire.Trial:
        if request.settings and caller.role != "admin":
            raise Forbidden("Only an admin can try other settings.")
        account = await self._editor.draft(caller, agent, request.settings or SettingsPatch())
        async with self._room:
            if request.run_id:
                scene = await self._real_question(caller, agent, account, request.run_id)
            else:
                scene = scenes.made_up(caller.account, account, agent, request)
            return await self._play(scene)

    async def questions(self, account: str, agent: str, limit: int) -> list[wire.RealQuestion]:
        """The latest that differ from each other, without greetings and thanks."""
        self._editor.require_agent(account, agent)
        recent = (
            select(Run)
            .filter_by(account=account, agent=agent)
            .where(Run.outcome.not_in(["small_talk", "stopped"]))
            .order_by(Run.created_at.desc())
            .limit(_RUNS_LOOKED_AT)
        )
        async with self._database.read() as session:
            runs = (await session.scalars(recent)).all()
            theirs = select(Message).where(Message.run_id.in_([run.id for run in runs]))
            messages = (await session.scalars(theirs.order_by(Message.id))).all()
        found: dict[str, wire.RealQuestion] = {}
        for run in runs:
            own = [each for each in messages if each.run_id == run.id and each.text.strip()]
            text = "\n".join(each.text for each in own if each.author == "customer")
            if text and fold(text) not in found and len(found) < limit:
                drafts = [each.text for each in own if each.status in ("draft", "cancelled")]
                about = {"run_id": run.id, "text": text}
                reply = {"reply": run.final_answer or (drafts[-1] if drafts else None)}
                found[fold(text)] = wire.RealQuestion.model_validate(vars(run) | about | reply)
        return list(found.values())

    async def _real_question(
        self, caller: Caller, agent: str, account: Account, run_id: str
    ) -> scenes.Scene:
        run = await RunReader(self._database).get(caller.account, run_id)
        if run.agent != agent:
            raise Conflict(f"This conversation is with the agent `{run.agent}`.")
        try:
            real = await self._resources.cases.load(run.id)
        except LeaseLost:  # the customer was erased just now
            raise NotFound("There is no run with this id.") from None
        return await scenes.asked_again(self._database, real, account)

    async def _play(self, scene: scenes.Scene) -> wire.Trial:
        run = scene.case.run
        rehearsal = Rehearsal(self._database, scene)
        host = TrialHost(self._resources, scene.case, scene.past, rehearsal)
        transcript = host.transcript
        try:
            await loop.run(host)
        finally:
            transcript.write_off_attempt("The run ended during the call.")
            if transcript.spend_day and transcript.held_usd:
                held, cost = transcript.held_usd, transcript.cost_usd
                await self._spend.settle(run.account, run.agent, transcript.spend_day, held, cost)
        if host.ending.fallback_reason == "spend_cap_reached":  # a quote would pass for the reply
            raise Conflict(
                f"Trials stop at {WARNING_PERCENT}% of the daily spend cap, to leave the rest for"
                " customers. Try again tomorrow, or save a higher cap."
            )
        return outcome_of(scene, transcript, host.ending, rehearsal)
