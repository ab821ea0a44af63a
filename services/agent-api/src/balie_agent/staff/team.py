"""Who may use the console: adding, listing and revoking people."""

import secrets
from collections.abc import Awaitable, Callable

import structlog
from sqlalchemy import delete, select

from balie_agent.schema.staff import Member, StaffSession
from balie_contracts import staff as wire
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import Database
from balie_kit.errors import Conflict, NotFound
from balie_kit.keys import Caller, digest
from balie_kit.language import fold

log = structlog.get_logger()


class Team:
    def __init__(
        self, database: Database, public_url: str | None, on_revoked: Callable[[], Awaitable[None]]
    ) -> None:
        self._database = database
        self._public_url = public_url
        self._on_revoked = on_revoked

    async def members(self, account: str) -> list[Member]:
        query = select(Member).filter_by(account=account).order_by(Member.folded_name)
        async with self._database.read() as session:
            return list(await session.scalars(query))

    async def link(self, caller: Caller, request: wire.LinkRequest) -> wire.Link:
        """Adds or reinstates the member if need be. Their earlier link stops working."""
        secret, expires_at = secrets.token_urlsafe(32), clock.after(request.valid_minutes * 60)
        named = {"account": caller.account, "folded_name": fold(request.name)}
        async with self._database.write() as session:
            await self._database.take_turns(session, f"staff {caller.account}")
            member = await session.scalar(select(Member).filter_by(**named).with_for_update())
            if member is None:
                member = Member(
                    id=new_id("staff"),
                    name=request.name,
                    role="support",
                    created_at=clock.now(),
                    **named,
                )
                session.add(member)
            if member.id == caller.id and request.role not in (None, member.role):
                raise Conflict("You cannot change your own role. Ask another admin.")
            member.role = request.role or member.role
            member.revoked_at = None
            member.link_digest, member.link_expires_at = digest(secret), expires_at
        log.info("staff_link_made", member_id=member.id, role=member.role, by=caller.id)
        # After the `#`, so that it reaches no server's log and no link preview uses it up.
        path = f"/console#/link/{secret}"
        return wire.Link(
            path=path,
            url=self._public_url.rstrip("/") + path if self._public_url else None,
            expires_at=expires_at,
            member=wire.Member.model_validate(member),
        )

    async def revoke(self, caller: Caller, id: str) -> Member:
        if id == caller.id:
            raise Conflict("You cannot revoke your own access. Ask another admin.")
        query = select(Member).filter_by(account=caller.account, id=id).with_for_update()
        async with self._database.write() as session:
            member = await session.scalar(query)
            if member is None:
                raise NotFound("There is no staff member with this id.")
            member.revoked_at = member.revoked_at or clock.now()
            member.password_hash = member.link_digest = member.link_expires_at = None
            await session.execute(delete(StaffSession).filter_by(member_id=id))
        log.info("staff_revoked", member_id=id, by=caller.id)
        await self._on_revoked()
        return member
