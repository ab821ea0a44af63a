"""What every wire model shares."""

import re
import unicodedata
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from balie_contracts.causes import Cause, Param

Role = Literal["admin", "support", "service"]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
Item = TypeVar("Item")

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_UNSEEN = {"Zs", "Zl", "Zp", "Cc", "Cf", "Mn"}
_FILLERS = "\u115f\u1160\u2800\u3164\uffa0"


def storable(value: Any) -> Any:
    """Replace NUL and lone surrogates, which JSON allows but PostgreSQL and UTF-8 do not."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    return value


def visible(text: str) -> str:
    """Refuses a text that shows as nothing: spaces of any width, joiners and filler letters."""
    if all(unicodedata.category(each) in _UNSEEN or each in _FILLERS for each in text):
        raise ValueError("it needs a visible character")
    return text


NOT_BLANK = AfterValidator(visible)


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


class FieldError(Cause):
    field: str = Field(description="Its path, with dots.", examples=["customer.name"])


class Problem(ResponseModel):
    """An error, as in RFC 9457."""

    type: str = Field("about:blank", examples=["urn:balie:not-found"])
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(examples=["There is no run with this id."])
    code: str | None = Field(None, description="A stable name for the cause, if it has one.")
    params: dict[str, Param] = Field({}, description="The values in `detail`.")
    errors: list[FieldError] = Field([], description="With the code `invalid_fields`.")
