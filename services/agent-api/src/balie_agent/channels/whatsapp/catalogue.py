"""A number's approved templates, as Meta lists them."""

from datetime import datetime
from typing import Any

from sqlalchemy import select

from balie_agent.channels.ports import Filled
from balie_agent.channels.whatsapp.envelope import CHANNEL
from balie_agent.channels.whatsapp.lines import Line
from balie_agent.channels.whatsapp.ports import CloudApi
from balie_agent.channels.whatsapp.templates import Form, numbered_body, read_form
from balie_agent.schema.inbox import InboxItem
from balie_contracts.templates import Template
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import Conflict, Invalid, Unavailable

# Meta allows few of these calls an hour, and a clinic sends its reminders all at once.
_KEEP_SECONDS = 300


class Catalogue:
    def __init__(self, database: Database, api: CloudApi) -> None:
        self._database = database
        self._api = api
        self._kept: dict[str, tuple[datetime, list[Form]]] = {}

    async def forms(self, line: Line) -> list[Form]:
        """Always asks Meta."""
        listed = await self._api.templates(line, await self._business_account(line))
        forms = [read_form(each) for each in listed]
        self._kept[line.number_id] = (clock.after(_KEEP_SECONDS), forms)
        return forms

    async def fill(self, line: Line, template: Template) -> Filled:
        text, components = (await self._form(line, template)).fill(template.parameters)
        return Filled(text, {"template": template.model_dump(), "components": components})

    async def components(self, line: Line, template: Template) -> list[dict[str, Any]]:
        """For a template that was not filled beforehand. Meta has the last word on it."""
        try:
            return (await self._form(line, template)).fill(template.parameters)[1]
        except (Unavailable, Conflict, Invalid):
            return numbered_body(list(template.parameters))

    async def _form(self, line: Line, template: Template) -> Form:
        def among(forms: list[Form]) -> Form | None:
            wanted = (template.name, template.language)
            return next((each for each in forms if (each.name, each.language) == wanted), None)

        until, kept = self._kept.get(line.number_id, (clock.now(), []))
        if form := among(kept if clock.now() < until else []) or among(await self.forms(line)):
            return form
        raise Invalid(
            f"There is no approved template `{template.name}` in {template.language}."
            " GET /v1/whatsapp/templates lists them."
        )

    async def _business_account(self, line: Line) -> str:
        """The configured one, or else the one that the number's last webhook named."""
        if line.business_account_id:
            return line.business_account_id
        named = select(InboxItem.line_owner).filter_by(
            account=line.account, channel=CHANNEL, line=line.number_id
        )
        async with self._database.read() as session:
            if found := await session.scalar(named.order_by(InboxItem.id.desc()).limit(1)):
                return found
        raise Conflict("No webhook has come yet. Set `whatsapp.business_account_id`.")
