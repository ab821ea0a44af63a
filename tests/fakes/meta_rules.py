"""Which messages and files the WhatsApp Cloud API accepts, and how it words a refusal."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

PHONE = re.compile(r"\+?[ ()-]*(?:[0-9][ ()-]*){7,15}")
PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")
USER_ID = re.compile(r"[A-Z]{2}\.(?:ENT\.)?[A-Za-z0-9]{1,128}")

_OFFICE = "application/vnd.openxmlformats-officedocument"
# By type of message: the largest size in MB, and the media types.
MEDIA = {
    "image": (5, {"image/jpeg", "image/png"}),
    "audio": (16, {"audio/aac", "audio/amr", "audio/mpeg", "audio/mp4", "audio/ogg"}),
    "video": (16, {"video/mp4", "video/3gpp"}),
    "document": (
        100,
        {
            *("text/plain", "application/pdf", "application/msword"),
            *("application/vnd.ms-excel", "application/vnd.ms-powerpoint"),
            f"{_OFFICE}.wordprocessingml.document",
            f"{_OFFICE}.spreadsheetml.sheet",
            f"{_OFFICE}.presentationml.presentation",
        },
    ),
}
_HOLDS = {"image/jpeg": b"\xff\xd8", "image/png": b"\x89PNG", "audio/ogg": b"OpusHead"}

# Every other code comes with 400, the throttling ones included.
HTTP_STATUSES = {
    **dict.fromkeys([0, 190], 401),
    **dict.fromkeys([10, 368, 130497, 131005, 131031, *range(200, 300)], 403),
    **dict.fromkeys([3, 131000, 131016, 131057], 500),
    **dict.fromkeys([2, 133004], 503),
}


class GraphError(Exception):
    def __init__(self, code, details, subcode=None):
        self.code, self.details, self.subcode = code, details, subcode
        self.status = HTTP_STATUSES.get(code, 400)

    def body(self):
        error = {
            "message": f"(#{self.code}) {self.details}",
            "type": "OAuthException",
            "code": self.code,
            "fbtrace_id": "AStandInTraceId",
        }
        if self.subcode:
            error["error_subcode"] = self.subcode
        elif self.status != 401:
            error["error_data"] = {"messaging_product": "whatsapp", "details": self.details}
        return {"error": error}


def up_to(length):
    return Annotated[str, Field(max_length=length, pattern=r"\S")]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Text(Part):
    body: up_to(4096)
    preview_url: bool = False


class Body(Part):
    text: up_to(1024)


class ListBody(Part):
    text: up_to(4096)


class Footer(Part):
    text: up_to(60)


class Header(Footer):
    type: Literal["text"]


class Reply(Part):
    id: up_to(256)
    title: up_to(20)


class Button(Part):
    type: Literal["reply"]
    reply: Reply


class ButtonAction(Part):
    buttons: list[Button] = Field(min_length=1, max_length=3)

    @model_validator(mode="after")
    def distinct(self):
        ids = {button.reply.id for button in self.buttons}
        titles = {button.reply.title for button in self.buttons}
        assert len(ids) == len(titles) == len(self.buttons), "duplicate button id or title"
        return self


class Row(Part):
    id: up_to(200)
    title: up_to(24)
    description: str = Field("", max_length=72)


class Section(Part):
    title: up_to(24) | None = None
    rows: list[Row] = Field(min_length=1)


class ListAction(Part):
    button: up_to(20)
    sections: list[Section] = Field(min_length=1)

    @model_validator(mode="after")
    def few_distinct_rows(self):
        ids = [row.id for section in self.sections for row in section.rows]
        assert len(ids) <= 10, "more than 10 rows in all"
        assert len(set(ids)) == len(ids), "duplicate row id"
        return self


class ContactAction(Part):
    name: Literal["request_contact_info"]


class Framed(Part):
    header: Header | None = None
    footer: Footer | None = None


class Buttons(Framed):
    type: Literal["button"]
    body: Body
    action: ButtonAction


class Menu(Framed):
    type: Literal["list"]
    body: ListBody
    action: ListAction


class ContactRequest(Part):
    type: Literal["request_contact_info"]
    body: Body
    action: ContactAction


class Language(Part):
    code: str
    policy: Literal["deterministic"] = "deterministic"


class Link(Part):
    link: str = Field(pattern=r"^https://")


class Parameter(Part):
    type: Literal["text", "image", "document", "video"]
    text: up_to(1024) | None = None
    image: Link | None = None
    document: Link | None = None
    video: Link | None = None
    parameter_name: str | None = None

    @model_validator(mode="after")
    def has_its_member(self):
        assert getattr(self, self.type), f"{self.type} is required"
        return self


class Component(Part):
    type: Literal["header", "body", "button"]
    sub_type: Literal["url"] | None = None
    index: str | None = None
    parameters: list[Parameter] = []

    @model_validator(mode="after")
    def a_button_says_which(self):
        assert self.type != "button" or (self.sub_type and self.index), "sub_type and index"
        return self


class Template(Part):
    name: str
    language: Language
    components: list[Component] = []

    def fill(self, approved):
        """The body that the user reads. Every component must get exactly its parameters."""
        given = {(each.type, each.index): each.parameters for each in self.components}
        texts = {}
        for component in approved:
            type, format = component["type"].lower(), component.get("format", "TEXT").lower()
            if format == "text":
                texts[type] = _filled(component.get("text", ""), given.pop((type, None), []))
            elif [each.type for each in given.pop((type, None), [])] != [format]:
                raise GraphError(132012, f"The header needs one {format}")
            for index, button in enumerate(component.get("buttons", [])):
                _filled(button.get("url", ""), given.pop(("button", str(index)), []))
        if any(given.values()):
            raise GraphError(132000, "The template has no such component")
        return texts["body"]


def _filled(text, parameters):
    names = set(PLACEHOLDER.findall(text))
    if len(parameters) != len(names):
        raise GraphError(132000, "The number of parameters does not match the template")
    values = {each.parameter_name or str(n): each.text for n, each in enumerate(parameters, 1)}
    if set(values) != names:
        raise GraphError(100, "A parameter's name is missing, or is not in the template")
    if any(re.search(r"[\n\t]| {5}", value) for value in values.values()):
        raise GraphError(132018, "A parameter has a newline, a tab or over 4 spaces in a row")
    return PLACEHOLDER.sub(lambda match: values[match[1]], text)


class Context(Part):
    message_id: str = Field(pattern=r"^wamid\.")


class Audio(Part):
    id: str


class Captioned(Audio):
    caption: up_to(1024) | None = None


class Document(Captioned):
    filename: up_to(240) | None = None


class Message(Part):
    messaging_product: Literal["whatsapp"]
    recipient_type: Literal["individual"] = "individual"
    to: str | None = None
    recipient: str | None = None
    type: Literal["text", "interactive", "template", "image", "document", "audio", "video"] = "text"
    image: Captioned | None = None
    document: Document | None = None
    audio: Audio | None = None
    video: Captioned | None = None
    text: Text | None = None
    interactive: Annotated[Buttons | Menu | ContactRequest, Field(discriminator="type")] | None = (
        None
    )
    template: Template | None = None
    context: Context | None = None
    biz_opaque_callback_data: str | None = Field(None, max_length=512)


class Typing(Part):
    type: Literal["text"]


class Receipt(Context):
    messaging_product: Literal["whatsapp"]
    status: Literal["read"]
    typing_indicator: Typing | None = None


def parse(body):
    """A `Message` or a `Receipt`, or the error that Meta would answer with."""
    if not isinstance(body, dict):
        raise GraphError(100, "The body must be a JSON object")
    try:
        parsed = (Receipt if "status" in body else Message).model_validate(body)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = ".".join(map(str, first["loc"]))
        code = 131008 if first["type"] == "missing" else 100 if where == "text.body" else 131009
        raise GraphError(code, f"{where}: {first['msg']}") from None
    if isinstance(parsed, Message):
        _check_message(parsed)
    return parsed


def _check_message(message):
    if getattr(message, message.type) is None:
        raise GraphError(131008, f"{message.type} is required")
    if message.to is not None:
        if not PHONE.fullmatch(message.to):
            raise GraphError(131009, "to must be a phone number")
    elif message.recipient is None:
        raise GraphError(131008, "to or recipient is required")
    elif not USER_ID.fullmatch(message.recipient):
        raise GraphError(131009, "recipient must be a business-scoped user ID")


def check_upload(product, mime_type, content):
    if product != "whatsapp":
        raise GraphError(100, "The parameter messaging_product is required")
    most_mb = next((mb for mb, types in MEDIA.values() if mime_type in types), None)
    if most_mb is None:
        raise GraphError(100, f"Param file must be of a supported type, and is {mime_type}")
    if not 0 < len(content) <= most_mb * 2**20:
        raise GraphError(100, f"The file must have content, and at most {most_mb} MB of it")
    if _HOLDS.get(mime_type, b"") not in content[:64]:
        raise GraphError(131053, f"The file is not what its type {mime_type} says")
