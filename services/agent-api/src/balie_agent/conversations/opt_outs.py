"""Opt-outs that outlive an erasure, as salted hashes of the addresses. Nothing here commits."""

import hmac
import secrets
from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.conversations import phones
from balie_agent.schema.conversations import Contact, Customer
from balie_agent.schema.outreach import KeptOptOut
from balie_kit.columns import new_id


async def keep(session: AsyncSession, customer: Customer, opted_out_at: datetime) -> None:
    """Call it before the customer is deleted."""
    account, person = customer.account, new_id("opt")
    salt = next(iter(await _salts(session, account)), None) or secrets.token_hex(32)
    session.add_all(
        KeptOptOut(
            account=account,
            salt=salt,
            digest=_digest(salt, address),
            person=person,
            opted_out_at=opted_out_at,
        )
        for address in await addresses_of(session, customer)
    )


async def kept_for(
    session: AsyncSession, account: str, addresses: Iterable[str]
) -> Sequence[KeptOptOut]:
    salts = await _salts(session, account)
    digests = [_digest(salt, address) for address in addresses for salt in salts]
    found = select(KeptOptOut).filter_by(account=account).where(KeptOptOut.digest.in_(digests))
    return (await session.scalars(found)).all() if digests else []


async def kept_from_before(session: AsyncSession, customer: Customer) -> Sequence[KeptOptOut]:
    """What an erased customer at one of this one's addresses left."""
    return await kept_for(session, customer.account, await addresses_of(session, customer))


async def on_any_channel(session: AsyncSession, customer: Customer) -> bool:
    """Also under the same verified phone in another channel, such as a Chatwoot inbox."""
    numbers = phones.forms(customer.phone) if customer.phone else []
    same = select(Customer.id).filter_by(account=customer.account)
    same = same.where(Customer.phone.in_(numbers), Customer.opted_out_at.is_not(None))
    return bool(customer.opted_out_at or await session.scalar(same.limit(1)))


async def forget(session: AsyncSession, kept: Sequence[KeptOptOut]) -> None:
    """Also under the person's other addresses."""
    people = {each.person for each in kept}
    await session.execute(delete(KeptOptOut).where(KeptOptOut.person.in_(people)))


async def addresses_of(session: AsyncSession, customer: Customer) -> set[str]:
    current = select(Contact.address).filter_by(customer_id=customer.id, is_current=True)
    addresses = set(await session.scalars(current))
    return addresses | {phone_address(customer.phone)} if customer.phone else addresses


def phone_address(number: str) -> str:
    return f"+{phones.forms(number)[0]}"


async def _salts(session: AsyncSession, account: str) -> Sequence[str]:
    """An account has one, unless its first two erasures came at the same moment."""
    salts = select(KeptOptOut.salt).filter_by(account=account).distinct()
    return (await session.scalars(salts)).all()


def _digest(salt: str, address: str) -> str:
    return hmac.digest(salt.encode(), address.encode(), "sha256").hex()
