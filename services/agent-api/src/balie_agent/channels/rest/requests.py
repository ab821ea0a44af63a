"""Turns a calling service's request into messages and a run."""

from dataclasses import dataclass

from balie_agent.channels.arrivals import Content, File, kind_of
from balie_agent.channels.ingress import Ingress
from balie_agent.channels.ports import Media
from balie_agent.channels.rest.vouched import open_chat
from balie_agent.config.accounts import Config
from balie_agent.conversations.contacts import Contacts
from balie_agent.conversations.files import bare_type
from balie_agent.conversations.idempotency import first_with_key
from balie_agent.conversations.identity import Identity
from balie_agent.schema.runs import Run
from balie_contracts.runs import RunRequest
from balie_kit.database import Database
from balie_kit.keys import Caller, digest


@dataclass(frozen=True)
class Requests:
    database: Database
    config: Config
    contacts: Contacts
    ingress: Ingress

    async def start(self, caller: Caller, request: RunRequest, key: str | None) -> Run:
        account = self.config.account(caller.account)
        # An empty list is left out, so that a digest stored before there were files still fits.
        body = digest(
            request.model_dump_json(exclude=None if request.attachments else {"attachments"})
        )
        async with self.database.write() as session:
            if first := await first_with_key(
                self.database, session, Run, caller.account, key, body
            ):
                return first
            chat = await open_chat(session, self.contacts, caller.account, account, request)
            whose = Identity.of(chat.customer).key
            return await self.ingress.request(
                chat,
                _contents(request),
                principal=caller.role,
                owner=digest(f"{caller.account} {whose or chat.conversation.id}")[:24],
                idempotency_key=key or None,
                request_digest=body,
            )


def _contents(request: RunRequest) -> list[Content]:
    """A message for the text, and one for each file."""
    contents = [Content("text", request.input)] if request.input.strip() else []
    for each in request.attachments:
        media_type = bare_type(each.media_type)
        file = File(media=Media(each.content, media_type), name=each.filename)
        contents.append(Content(kind_of(media_type), file=file))
    return contents
