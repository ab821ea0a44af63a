"""Staff accounts, and the session cookie that the console uses in place of a key."""

import hmac

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import APIKeyCookie

from balie_agent.config.accounts import Config
from balie_agent.staff.sessions import LIFETIME, Sessions, SignedIn
from balie_agent.staff.team import Team
from balie_contracts import staff as wire
from balie_contracts.base import Page
from balie_kit.errors import Forbidden, Unauthenticated
from balie_kit.keys import Caller
from balie_kit.web.auth import AdminCaller, StaffCaller

COOKIE = "balie_session"
_COOKIE_PATH = "/v1"
# Only tells OpenAPI; `CookieSessions` does the checking.
_NEEDS_COOKIE = [Depends(APIKeyCookie(name=COOKIE, scheme_name="session", auto_error=False))]


class CookieSessions:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    async def caller(self, request: Request) -> Caller | None:
        signed_in = await self._find(request)
        return signed_in.caller if signed_in else None

    async def require(self, request: Request) -> SignedIn:
        if signed_in := await self._find(request):
            return signed_in
        raise Unauthenticated("You are not signed in.")

    async def _find(self, request: Request) -> SignedIn | None:
        secret = request.cookies.get(COOKIE)
        signed_in = await self._sessions.find(secret) if secret else None
        if signed_in and request.method not in ("GET", "HEAD"):
            token = request.headers.get("x-csrf-token", "")
            if not hmac.compare_digest(token.encode(), signed_in.csrf_token.encode()):
                raise Forbidden("The X-CSRF-Token header is missing or wrong. Reload the page.")
        return signed_in


async def _from_own_page(request: Request, response: Response) -> None:
    """Signing in has no token yet, so another site is kept from doing it for a visitor here."""
    response.headers["Cache-Control"] = "no-store"
    if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise Forbidden("Sign in from the console itself.")


def session_router(config: Config, sessions: Sessions, cookies: CookieSessions) -> APIRouter:
    router = APIRouter(prefix="/v1/session", tags=["staff"], dependencies=[Depends(_from_own_page)])

    def describe(signed_in: SignedIn) -> wire.Session:
        account = signed_in.member.account
        return wire.Session(
            member=wire.Member.model_validate(signed_in.member),
            account=account,
            business=config.account(account).business.name,
            csrf_token=signed_in.csrf_token,
            needs_current_password=not signed_in.may_reset_password,
            expires_at=signed_in.session.expires_at,
        )

    def start(signed_in: SignedIn, request: Request, response: Response) -> wire.Session:
        response.set_cookie(
            COOKIE,
            signed_in.secret,
            max_age=int(LIFETIME.total_seconds()),
            path=_COOKIE_PATH,
            secure=_is_https(request),
            httponly=True,
            samesite="strict",
        )
        return describe(signed_in)

    @router.post("", summary="Sign in with a name and password")
    async def sign_in(body: wire.SignIn, request: Request, response: Response) -> wire.Session:
        """Sets a cookie that every `/v1` route takes in place of a key."""
        return start(await sessions.sign_in(body, _address(request)), request, response)

    @router.post("/link", summary="Sign in with a one-time link")
    async def sign_in_by_link(
        body: wire.LinkSignIn, request: Request, response: Response
    ) -> wire.Session:
        """Ends the session that this browser had, and any lockout after wrong passwords."""
        signed_in = await sessions.sign_in_by_link(body.secret, body.password)
        if replaced := request.cookies.get(COOKIE):
            await sessions.sign_out(replaced)
        return start(signed_in, request, response)

    @router.post("/link/holder", summary="See whose link this is, without using it up")
    async def get_link_holder(body: wire.LinkSecret) -> wire.LinkHolder:
        member = await sessions.link_holder(body.secret)
        business = config.account(member.account).business.name
        return wire.LinkHolder(member=wire.Member.model_validate(member), business=business)

    @router.get("", summary="See who is signed in", dependencies=_NEEDS_COOKIE)
    async def get_session(request: Request) -> wire.Session:
        return describe(await cookies.require(request))

    @router.delete("", status_code=204, summary="Sign out", dependencies=_NEEDS_COOKIE)
    async def sign_out(request: Request, response: Response) -> None:
        await sessions.sign_out((await cookies.require(request)).secret)
        response.delete_cookie(COOKIE, path=_COOKIE_PATH)

    @router.put(
        "/password", status_code=204, summary="Set your password", dependencies=_NEEDS_COOKIE
    )
    async def set_password(body: wire.PasswordChange, request: Request) -> None:
        """Signs you out everywhere else."""
        await sessions.set_password(await cookies.require(request), body, _address(request))

    return router


def team_router(config: Config, team: Team) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["staff"])

    @router.get("/staff", summary="List the staff")
    async def list_staff(caller: AdminCaller) -> Page[wire.Member]:
        members = await team.members(caller.account)
        return Page(items=[wire.Member.model_validate(member) for member in members])

    @router.post("/staff/links", status_code=201, summary="Make a one-time sign-in link")
    async def create_staff_link(caller: AdminCaller, body: wire.LinkRequest) -> wire.Link:
        """Adds the person if the name is new, and lets a revoked one in again."""
        return await team.link(caller, body)

    @router.delete("/staff/{id}", summary="Revoke someone's access")
    async def revoke_staff(caller: AdminCaller, id: str) -> wire.Member:
        """Their sessions, link and password stop working at once."""
        return wire.Member.model_validate(await team.revoke(caller, id))

    @router.get("/playground/customers", summary="List the customers to try an agent as")
    async def list_playground_customers(caller: StaffCaller) -> Page[wire.PlaygroundCustomer]:
        customers = config.account(caller.account).playground_customers
        return Page(items=[wire.PlaygroundCustomer.model_validate(each) for each in customers])

    return router


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def _is_https(request: Request) -> bool:
    """Behind a proxy the scheme may read `http`, but the browser's Origin tells the truth."""
    seen = (request.url.scheme, *map(request.headers.get, ("origin", "x-forwarded-proto")))
    return any(value and value.startswith("https") for value in seen)
