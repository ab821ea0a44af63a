"""What only a person can do with an effect: approve it, reject it, or settle its outcome."""

from decimal import Decimal

from balie_agent.config.accounts import Config
from balie_agent.effects.amounts import exact_amount
from balie_agent.effects.ledger import Entry, Ledger
from balie_agent.effects.ports import Operations
from balie_agent.effects.queue import QUEUE
from balie_agent.effects.repeats import DOUBT
from balie_agent.effects.wording import refund_label
from balie_agent.schema.effects import Effect
from balie_contracts import effects as wire
from balie_kit import clock
from balie_kit.errors import Conflict, Forbidden, Invalid, NotFound
from balie_kit.keys import Caller
from balie_kit.work.ports import Wake


class Decisions:
    def __init__(self, config: Config, ledger: Ledger, operations: Operations, wake: Wake) -> None:
        self._config = config
        self._ledger = ledger
        self._operations = operations
        self._wake = wake

    async def decide(self, caller: Caller, id: str, approve: bool, reason: str | None) -> Effect:
        async with self._ledger.change(caller.account, id) as entry:
            effect = entry.effect
            if effect.approval is None or effect.expires_at is None:
                raise NotFound("There is no approval with this id.")
            self._require_approver(caller, effect)
            if effect.approval != "pending":
                by = f" by {effect.decided_by}" if effect.decided_by else ""
                raise Conflict(f"This was already {effect.approval}{by}.")
            if effect.expires_at <= clock.now():
                raise Conflict("This has expired. The customer can ask again.")
            effect.decided_by, effect.decision_reason = caller.name, reason
            effect.decided_at = clock.now()
            if approve:
                effect.approval = effect.status = "approved"
                effect.due_at = clock.now()
            else:
                effect.approval = "rejected"
                # The customer has yet to hear whether the first one stands.
                reason = DOUBT if effect.approval_reason == DOUBT else None
                await self._ledger.conclude(entry, "rejected", reason)
        self._wake(QUEUE, id)
        return effect

    async def settle(self, caller: Caller, id: str, settlement: wire.Settlement) -> Effect:
        async with self._ledger.change(caller.account, id) as entry:
            effect = entry.effect
            self._require_approver(caller, effect)
            if effect.status != "unknown":
                raise Conflict(f"Only an unknown outcome can be settled; this is {effect.status}.")
            if effect.settle_after and clock.now() < effect.settle_after:
                seconds = (effect.settle_after - clock.now()).seconds + 1
                raise Conflict(f"The call may still be under way. Check again in {seconds} s.")
            if settlement.amount is not None:
                self._correct_amount(entry, settlement.amount, settlement.happened)
            effect.settled_by, effect.settlement_note = caller.name, settlement.note
            await self._ledger.conclude(entry, "done" if settlement.happened else "refused")
        return effect

    def _correct_amount(self, entry: Entry, paid: Decimal, happened: bool) -> None:
        effect, order = entry.effect, entry.effect.context.get("order")
        if not (happened and effect.amount and order):
            raise Invalid("`amount` is only for a refund that happened.")
        paid = exact_amount(paid, order["currency"])
        effect.amount, effect.result = str(paid), {"amount": str(paid)}
        if entry.conversation:
            account, language = self._config.account(effect.account), entry.conversation.language
            effect.label = refund_label(account, language, paid, order["currency"], order["number"])

    def _require_approver(self, caller: Caller, effect: Effect) -> None:
        operation = self._operations(effect.account, effect.agent, effect.operation)
        roles = operation.approvers if operation else ["admin"]
        if caller.role not in roles:
            raise Forbidden(f"Deciding on {effect.operation} needs the role {' or '.join(roles)}.")
