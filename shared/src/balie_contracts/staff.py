"""The people who use the console, and how they sign in."""

import unicodedata
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from balie_contracts.base import Name, RequestModel, ResponseModel, visible

StaffRole = Literal["admin", "support"]


def _tidy(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", visible(name)).split())
    if not name.isprintable():
        raise ValueError("a name needs visible characters, and only those")
    return name


StaffName = Annotated[str, Field(max_length=80, examples=["Ana"]), AfterValidator(_tidy)]
Password = Annotated[str, Field(min_length=10, max_length=1000)]


class Member(ResponseModel):
    id: str
    name: str = Field(examples=["Ana"])
    role: StaffRole
    has_password: bool
    signed_in_at: datetime | None = Field(description="The last time.")
    revoked_at: datetime | None
    created_at: datetime


class LinkRequest(RequestModel):
    name: StaffName
    role: StaffRole | None = Field(None, description="Default: theirs, or `support` if new.")
    valid_minutes: int = Field(24 * 60, ge=1, le=7 * 24 * 60)


class Link(ResponseModel):
    path: str = Field(description="Signs in once.", examples=["/console#/link/Zk3…"])
    url: str | None = Field(description="The same with BALIE_PUBLIC_URL in front, if that is set.")
    expires_at: datetime
    member: Member


class SignIn(RequestModel):
    name: StaffName
    password: str = Field(max_length=1000, examples=["your own password"])
    account: Name = "default"


class LinkSecret(RequestModel):
    secret: str = Field(
        max_length=200, description="The last part of a link's path.", examples=["Zk3…"]
    )


class LinkSignIn(LinkSecret):
    password: Password | None = Field(None, description="Becomes their password.", examples=[None])


class LinkHolder(ResponseModel):
    member: Member
    business: str | None = Field(examples=["Casa Aurora"])


class PasswordChange(RequestModel):
    password: Password = Field(examples=["your new password"])
    current_password: str | None = Field(
        None, max_length=1000, description="Not needed within an hour of signing in by a link."
    )


class Session(ResponseModel):
    member: Member
    account: str
    business: str | None = Field(examples=["Casa Aurora"])
    csrf_token: str = Field(description="Send as `X-CSRF-Token` with every request but a GET.")
    needs_current_password: bool = Field(description="To set a new one.")
    expires_at: datetime


class PlaygroundCustomer(ResponseModel):
    name: str
    phone: str | None
    email: str | None
