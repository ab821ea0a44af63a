"""What every wire model shares."""

import re
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from balie_contracts.causes import Cause

Role = Literal["admin", "support", "service"]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
Item = TypeVar("Item")

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(value: Any) -> Any:
    """Replace NUL and lone surrogates, which JSON allows but PostgreSQL and UTF-8 do not."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    return value


class RequestModel(BaseModel):
    """A request body. A misspelt field is refused, since ignoring it could drop a filter."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _make_storable(cls, data: Any) -> Any:
        return storable(data)


class ResponseModel(BaseModel):
    """A response body. Unknown fields are ignored, so a client may be older than its server."""

    model_config = ConfigDict(from_attributes=True)


class Page(ResponseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = Field(None, description="Pass as `cursor` to get the next page.")


class Problem(ResponseModel):
    """An error, as in RFC 9457."""

    type: str = Field("about:blank", examples=["urn:balie:not-found"])
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(examples=["There is no run with this id."])
    code: str | None = Field(None, description="A stable name for the cause, if it has one.")
    params: dict[str, int | float | str | Cause] = Field({}, description="The values in `detail`.")
