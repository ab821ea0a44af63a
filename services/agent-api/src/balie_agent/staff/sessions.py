"""Signing in and out. The database holds only a digest of each cookie and link."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

import structlog
from sqlalchemy import Select, delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.schema.staff import Member, SignInAttempts, StaffSession
from balie_agent.staff.passwords import Passwords
from balie_contracts.staff import PasswordChange, SignIn
from balie_kit import clock
from balie_kit.database import Database, upsert
from balie_kit.errors import Forbidden, RateLimited, Unauthenticated
from balie_kit.keys import Caller, digest
from balie_kit.language import fold

log = structlog.get_logger()

LIFETIME = timedelta(days=14)
_MAY_RESET_FOR = timedelta(hours=1)
_ATTEMPTS_KEPT_FOR = timedelta(minutes=15)
# The limit for a name alone is higher, so that a stranger cannot easily lock its owner out.
_ATTEMPTS_FROM_ONE_ADDRESS = 5
_ATTEMPTS_FROM_ANYWHERE = 50


@dataclass(frozen=True)
class SignedIn:
    secret: str
    member: Member
    session: StaffSession

    @property
    def caller(self) -> Caller:
        return Caller(self.member.id, self.member.account, self.member.role, self.member.name)

    @property
    def csrf_token(self) -> str:
        return digest(f"csrf {self.secret}")

    @property
    def may_reset_password(self) -> bool:
        until = self.session.may_reset_until
        return not self.member.has_password or (until is not None and clock.now() < until)


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._passwords = Passwords()

    async def find(self, secret: str) -> SignedIn | None:
        query = (
            select(Member, StaffSession)
            .join(StaffSession)
            .where(StaffSession.digest == digest(secret), StaffSession.expires_at > clock.now())
        )
        async with self._database.read() as session:
            row = (await session.execute(query)).first()
        return SignedIn(secret, *row) if row else None

    async def sign_in(self, request: SignIn, address: str) -> SignedIn:
        named = {"account": request.account, "folded_name": fold(request.name)}
        query = select(Member).filter_by(**named, revoked_at=None)
        async with self._database.read() as session:
            member = await session.scalar(query)
        stored = member.password_hash if member else None
        if await self._is_right(request.password, stored, _who(**named), address):
            async with self._database.write() as session:
                # It may have been revoked or changed while the hash was being computed.
                unchanged = query.filter_by(password_hash=stored).with_for_update()
                if member := await session.scalar(unchanged):
                    return _open(session, member, by_link=False)
        log.info("sign_in_refused")
        raise Unauthenticated("The name or the password is wrong.")

    async def link_holder(self, secret: str) -> Member:
        """Whom a link would sign in. It is not used up."""
        async with self._database.read() as session:
            return await _holder(session, _linked(secret))

    async def sign_in_by_link(self, secret: str, password: str | None = None) -> SignedIn:
        """A password is set in the commit that uses the link up, so neither happens alone."""
        hashed = None
        if password:
            await self.link_holder(secret)  # hashing is costly, so not for just anyone
            hashed = await self._passwords.hash(password)
        async with self._database.write() as session:
            member = await _holder(session, _linked(secret).with_for_update())
            member.link_digest = member.link_expires_at = None
            await _end_lockout(session, member)
            if hashed:
                member.password_hash = hashed
                await session.execute(delete(StaffSession).filter_by(member_id=member.id))
            return _open(session, member, by_link=True, may_reset=not hashed)

    async def sign_out(self, secret: str) -> None:
        async with self._database.write() as session:
            await session.execute(delete(StaffSession).filter_by(digest=digest(secret)))

    async def set_password(self, who: SignedIn, change: PasswordChange, address: str) -> None:
        """Ends their other sessions."""
        if not who.may_reset_password and not await self._is_right(
            change.current_password or "", who.member.password_hash, who.member.id, address
        ):
            raise Forbidden("The current password is wrong.")
        hashed = await self._passwords.hash(change.password)
        async with self._database.write() as session:
            member = await session.get_one(Member, who.member.id, with_for_update=True)
            own = await session.get(StaffSession, who.session.digest)
            if own is None:
                raise Unauthenticated("This session has ended. Sign in again.")
            member.password_hash, own.may_reset_until = hashed, None
            await _end_lockout(session, member)
            theirs = delete(StaffSession).filter_by(member_id=member.id)
            await session.execute(theirs.where(StaffSession.digest != own.digest))

    async def forget_expired(self) -> None:
        async with self._database.write() as session:
            for table in (StaffSession, SignInAttempts):
                await session.execute(delete(table).where(table.expires_at <= clock.now()))

    async def _is_right(self, password: str, stored: str | None, whose: str, address: str) -> bool:
        """Each attempt is counted before it is checked, so parallel guesses gain nothing."""
        limits = {
            f"{digest(whose)} {digest(address)}": _ATTEMPTS_FROM_ONE_ADDRESS,
            digest(whose): _ATTEMPTS_FROM_ANYWHERE,
        }
        counted = delete(SignInAttempts).where(SignInAttempts.subject.in_(limits))
        async with self._database.write() as session:
            await session.execute(counted.where(SignInAttempts.expires_at <= clock.now()))
            for subject, limit in limits.items():
                if await _count_attempt(session, subject) > limit:
                    raise RateLimited(
                        "Too many wrong passwords. Wait 15 minutes, or ask an admin for a link."
                    )
        if not await self._passwords.matches(password, stored):
            return False
        async with self._database.write() as session:
            await session.execute(counted)
        return True


def _who(account: str, folded_name: str) -> str:
    """Guesses are counted by name, so that one which is unknown is locked out like any other."""
    return f"{account} {folded_name}"


async def _end_lockout(session: AsyncSession, member: Member) -> None:
    """From every address: the count for each of them starts with the same digest."""
    for whose in (_who(member.account, member.folded_name), member.id):
        theirs = SignInAttempts.subject.startswith(digest(whose), autoescape=True)
        await session.execute(delete(SignInAttempts).where(theirs))


def _linked(secret: str) -> Select[Member]:
    is_valid = Member.link_expires_at > clock.now()
    return select(Member).filter_by(link_digest=digest(secret)).where(is_valid)


async def _holder(session: AsyncSession, linked: Select[Member]) -> Member:
    if member := await session.scalar(linked):
        return member
    raise Unauthenticated("This link was used already, or has expired.")


async def _count_attempt(session: AsyncSession, subject: str) -> int:
    first = upsert(session, SignInAttempts).values(
        subject=subject, count=1, expires_at=clock.now() + _ATTEMPTS_KEPT_FOR
    )
    counted = first.on_conflict_do_update(
        index_elements=["subject"], set_={"count": SignInAttempts.count + 1}
    )
    return (await session.execute(counted.returning(SignInAttempts.count))).scalar_one()


def _open(
    session: AsyncSession, member: Member, by_link: bool, may_reset: bool = False
) -> SignedIn:
    secret, now = secrets.token_urlsafe(32), clock.now()
    member.signed_in_at = now
    opened = StaffSession(
        digest=digest(secret),
        member_id=member.id,
        may_reset_until=now + _MAY_RESET_FOR if may_reset else None,
        expires_at=now + LIFETIME,
    )
    session.add(opened)
    log.info("signed_in", member_id=member.id, by_link=by_link)
    return SignedIn(secret, member, opened)
