"""Erases a person. Their ledger rows stay, or the same refund could be made again."""

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.conversations import opt_outs
from balie_agent.privacy.people import Person, holdings_of
from balie_agent.schema.conversations import Conversation, Customer
from balie_agent.schema.effects import Effect
from balie_agent.schema.inbox import InboxItem, erasing_items
from balie_contracts.privacy import Holdings
from balie_kit.errors import Conflict

# Stands in for the label, which a customer is told if they ask for the same thing again.
_AN_EARLIER_REQUEST = {
    "pt": "uma solicitação anterior",
    "nl": "een eerder verzoek",
    "es": "una solicitud anterior",
    "en": "an earlier request",
}


async def erase(session: AsyncSession, person: Person, *, forget_opt_out: bool) -> Holdings:
    """A run that is under way loses its row, and with it the right to reply or act."""
    await _lock(session, person)
    holdings = await holdings_of(session, person)
    if holdings.open_effects:
        # Without its details, nobody could tell any more whether the person is owed money.
        raise Conflict(
            "Nothing was erased: an action for this person is still open. Approve, reject or"
            f" settle {', '.join(holdings.open_effects)} first."
        )
    if forget_opt_out:
        await opt_outs.forget(session, person.kept_opt_outs)
    else:
        await _keep_opt_outs(session, person)
    await session.execute(
        erasing_items().where(person.owns_item | InboxItem.id.in_(person.mentions))
    )
    await strip_effects(session, Conversation.customer_id.in_(person.ids))
    await session.execute(delete(Conversation).where(Conversation.customer_id.in_(person.ids)))
    await session.execute(delete(Customer).where(Customer.id.in_(person.ids)))
    return holdings


async def _keep_opt_outs(session: AsyncSession, person: Person) -> None:
    """Read again under the lock: "stop" may have come in since they were looked up."""
    theirs = select(Customer).where(Customer.id.in_(person.ids))
    for customer in (await session.scalars(theirs.execution_options(populate_existing=True))).all():
        if customer.opted_out_at:
            await opt_outs.keep(session, customer, customer.opted_out_at)


async def strip_effects(session: AsyncSession, condition: ColumnElement[bool]) -> None:
    """Leaves what the ledger's rules read: the key's digest, amount, status and approval.

    The digest of the beneficiary stays too, for the day that it counts towards their limit.
    """
    chosen = select(Effect, Conversation.language).join(Conversation).where(condition)
    for effect, language in await session.execute(chosen.with_for_update(of=Effect)):
        effect.conversation_id = effect.customer_id = effect.run_id = None
        effect.label = _AN_EARLIER_REQUEST[language]
        effect.arguments = {"amount": effect.amount} if effect.amount else {}
        effect.context, effect.result = {}, None
        effect.error = effect.decision_reason = effect.settlement_note = None
        effect.approval_reason = "Its details were erased." if effect.approval else None
    await session.flush()


async def _lock(session: AsyncSession, person: Person) -> None:
    """In the order that workers do. A conversation can begin until its customer is locked."""
    conversations = person.conversations.order_by(Conversation.id)
    for rows in (
        select(InboxItem.id).where(InboxItem.id.in_(person.own_items)),
        conversations,
        select(Customer.id).where(Customer.id.in_(person.ids)),
        conversations,
    ):
        await session.execute(rows.with_for_update())
