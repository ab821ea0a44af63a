"""Reads what Chatwoot posts to its bot, and keeps only what Balie acts on."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from pydantic import AwareDatetime, BaseModel, BeforeValidator, Field

from balie_agent.channels.arrivals import Content, File
from balie_agent.channels.chatwoot.wording import fingerprint

CHANNEL = "chatwoot"

_ABOUT_A_CONVERSATION = (
    "conversation_opened",
    "conversation_resolved",
    "conversation_status_changed",
    "conversation_updated",
)
_KINDS_OF_FILE = {"image": "image", "audio": "audio", "video": "video", "file": "document"}
# What the contact's `source_id` looks like in an inbox where it is their WhatsApp number.
_WHATSAPP_NUMBERS = {
    "Channel::Whatsapp": re.compile(r"([0-9]{7,15})"),
    "Channel::TwilioSms": re.compile(r"whatsapp:\+([0-9]{7,15})"),
}
# Ruby writes a missing object as null, and some proxies write an empty one as [].
_OrEmpty = BeforeValidator(lambda value: value or {})


class Event(BaseModel):
    """As it is stored in the inbox."""

    # `status` says no more than where the conversation stands, as every other kind also does.
    kind: Literal["customer", "staff", "echo", "undelivered", "deleted", "status"] = "status"
    thread: str
    status: str  # pending, open, snoozed or resolved
    as_of: float
    assignee: str | None
    address: str
    phone: str | None
    name: str | None
    message_id: str | None = None
    at: datetime | None = None
    staff_name: str | None = None
    contents: list[Content] = Field(default_factory=list)
    fingerprint: str | None = None  # of an echo's text
    error: str | None = None


class _Named(BaseModel):
    name: str | None = None
    type: str | None = None


class _ContactInbox(BaseModel):
    source_id: str


class _Meta(BaseModel):
    sender: Annotated[_Named, _OrEmpty] = _Named()
    assignee: Annotated[_Named, _OrEmpty] = _Named()


class _Conversation(BaseModel):
    id: int
    inbox_id: int
    status: str
    channel: str
    contact_inbox: _ContactInbox
    meta: _Meta = _Meta()
    updated_at: float = Field(allow_inf_nan=False)

    def event(self) -> Event:
        """Who it is comes from the inbox alone. Chatwoot gives a widget visitor the contact of
        whoever has the phone or e-mail address that they type."""
        source, phone = self.contact_inbox.source_id, None
        if (pattern := _WHATSAPP_NUMBERS.get(self.channel)) and (it := pattern.fullmatch(source)):
            phone = it[1]
        email = source.lower() if self.channel == "Channel::Email" and "@" in source else None
        return Event(
            thread=str(self.id),
            status=self.status,
            as_of=self.updated_at,
            assignee=self.meta.assignee.name if self.meta.assignee.type == "user" else None,
            address=phone or email or f"{self.inbox_id}:{source}",
            phone=phone,
            name=self.meta.sender.name,
        )


class _Attachment(BaseModel):
    file_type: str
    data_url: str | None = None
    fallback_title: str | None = None
    coordinates_lat: float | None = None
    coordinates_long: float | None = None

    def content(self, caption: str) -> Content:
        if (kind := _KINDS_OF_FILE.get(self.file_type)) and self.data_url:
            name = _file_name_in(self.data_url) if kind == "document" else None
            return Content(kind, caption, File(self.data_url, name=name))
        if self.file_type == "location":
            point = f"({self.coordinates_lat}, {self.coordinates_long})"
            place = " ".join(filter(None, [caption, "📍", self.fallback_title, point]))
            return Content("location", place, is_prose=False)
        return Content("text", caption) if caption else Content("unsupported")


class _EmailText(BaseModel):
    quoted: str | None = None  # despite its name, the text without what it quotes


class _Email(BaseModel):
    subject: str | None = None
    text_content: Annotated[_EmailText, _OrEmpty] = _EmailText()
    auto_reply: bool | None = None


class _Attributes(BaseModel):
    email: Annotated[_Email, _OrEmpty] = _Email()
    deleted: bool | None = None
    external_error: str | None = None
    external_echo: bool | None = None  # typed in the WhatsApp or Instagram app
    automation_rule_id: Any = None
    campaign_id: Any = None


class _Message(BaseModel):
    id: int
    message_type: str
    private: bool = False
    content: str | None = None
    created_at: AwareDatetime
    sender: Annotated[_Named, _OrEmpty] = _Named()
    conversation: _Conversation
    attachments: list[_Attachment] = Field(default_factory=list)
    content_attributes: Annotated[_Attributes, _OrEmpty] = _Attributes()
    additional_attributes: Annotated[_Attributes, _OrEmpty] = _Attributes()

    def event(self, *, is_new: bool) -> Event | None:
        event, attributes = self.conversation.event(), self.content_attributes
        event.message_id, event.at = str(self.id), self.created_at
        is_ours = self.sender.type == "agent_bot"
        if self._is_a_persons_reply():
            event.staff_name = self.sender.name or "Chatwoot"
        is_said = bool(event.staff_name) or (self.message_type == "incoming" and not self.private)
        if attributes.deleted and is_said:
            event.kind = "deleted"
        elif attributes.external_error and is_ours and not self.private:
            event.kind, event.error = "undelivered", attributes.external_error
            event.fingerprint = fingerprint(self.content or "")
        elif not is_new:
            return None
        elif is_ours:
            event.kind, event.fingerprint = "echo", fingerprint(self.content or "")
        elif is_said:
            event.kind = "staff" if event.staff_name else "customer"
            event.contents = self._contents()
        return event

    def _is_a_persons_reply(self) -> bool:
        attributes = self.content_attributes
        is_automatic = attributes.automation_rule_id or self.additional_attributes.campaign_id
        is_typed = self.sender.type == "user" or bool(attributes.external_echo)
        return self.message_type == "outgoing" and is_typed and not (self.private or is_automatic)

    def _contents(self) -> list[Content]:
        email = self.content_attributes.email
        text = (email.text_content.quoted or self.content or "").strip()
        if email.subject and not email.subject.lower().startswith(("re:", "res:", "antw:")):
            text = f"{email.subject}\n\n{text}".strip()
        if email.auto_reply:  # answering an out-of-office notice would start a loop
            return [Content("system", text, needs_answer=False)]
        files = [each.content("" if n else text) for n, each in enumerate(self.attachments)]
        return files or [Content("text", text) if text else Content("unsupported")]


def read_event(body: dict[str, Any]) -> Event | None:
    """None if Balie has no use for it. Raises pydantic's `ValidationError`."""
    if body.get("event") in _ABOUT_A_CONVERSATION:
        return _Conversation.model_validate(body).event()
    if body.get("event") in ("message_created", "message_updated"):
        return _Message.model_validate(body).event(is_new=body["event"] == "message_created")
    return None


def _file_name_in(url: str) -> str | None:
    return unquote(url.partition("?")[0].rpartition("/")[2]) or None
