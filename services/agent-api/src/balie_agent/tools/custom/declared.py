"""Tools from balie.yaml, held to the same ownership and ledger rules as the built-in ones."""

import asyncio
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from balie_agent.agent.calls import Output
from balie_agent.config.accounts import Account
from balie_agent.config.agents import in_language
from balie_agent.config.tools import CustomTool, EffectRules, placeholders
from balie_agent.conversations.identity import Identity
from balie_agent.effects import http as calls
from balie_agent.effects.http import Http, HttpRequest
from balie_agent.effects.ports import Proposal, Refused
from balie_agent.effects.sender import Sender
from balie_agent.schema.effects import Effect
from balie_agent.tools.custom.backends import Backend, Call, arguments_model, headers_of
from balie_agent.tools.custom.templates import Values, field_of, keep_fields
from balie_agent.tools.spec import Context, NeedsIdentity, Tool, ToolError, request_effect

_NOT_FOUND = "Nothing was found for this customer."


def _plain(arguments: BaseModel) -> dict[str, Any]:
    return arguments.model_dump(mode="json", by_alias=True)


class RequestTool(Tool[BaseModel]):
    writes = True

    def __init__(self, name: str, settings: CustomTool) -> None:
        self.name = name
        self.description = settings.description
        self.arguments = arguments_model(settings.parameters)
        self._title = settings.request or name

    async def run(self, arguments: BaseModel, context: Context) -> Output:
        given = {name: value for name, value in _plain(arguments).items() if value is not None}
        note = "\n".join([self._title, *(f"{name}: {value}" for name, value in given.items())])
        data = {"status": "filed_for_staff", "note": "Nothing is confirmed until a person replies."}
        return Output(data=data, request=note, reason=self._title)


class ReadTool(Tool[BaseModel]):
    def __init__(
        self, name: str, settings: CustomTool, backend: Backend, http: Http, account: Account
    ) -> None:
        self.name = name
        self.description = settings.description
        self.arguments = backend.arguments
        self.timeout = settings.timeout_seconds
        self._settings = settings
        self._backend = backend
        self._http = http
        self._country = account.business.country

    async def run(self, arguments: BaseModel, context: Context) -> Output:
        given, customer, owner = _plain(arguments), context.customer, self._settings.owner
        record = await self._own_record(given, customer)
        async with asyncio.timeout(self.timeout):
            result = await self._backend.call(given, Call(customer, record))
        if owner and not owner.bound and not owner.lookup:
            result = self._only_theirs(result, customer)
        if result is None:
            raise ToolError(_NOT_FOUND)
        return Output(data=self._kept(result))

    async def _own_record(self, arguments: dict[str, Any], customer: Identity) -> Any:
        """Raises unless the call may go ahead for this customer."""
        owner = self._settings.owner
        if owner and customer.key is None:
            raise NeedsIdentity
        if not owner or not owner.lookup:
            return None
        url = Values(arguments, customer).url(owner.lookup)
        request = HttpRequest("GET", url, self.timeout, headers_of(self._settings.http))
        record = await calls.read(self._http, request)
        if not self._is_theirs(record, customer):
            raise ToolError(_NOT_FOUND)
        return record

    def _is_theirs(self, record: Any, customer: Identity) -> bool:
        owner = self._settings.owner
        paths = (owner.phone, owner.email, owner.id) if owner else ()
        return customer.owns(self._country, *(field_of(record, path) for path in paths))

    def _only_theirs(self, result: Any, customer: Identity) -> Any:
        if isinstance(result, list):
            return [record for record in result if self._is_theirs(record, customer)] or None
        return result if self._is_theirs(result, customer) else None

    def _kept(self, result: Any) -> Any:
        keep = self._settings.keep
        return result if keep is None and self._settings.python else keep_fields(result, keep or [])


class EffectTool(ReadTool):
    writes = True

    def __init__(self, rules: EffectRules, sender: Sender, *tool: Any) -> None:
        super().__init__(*tool)
        self._rules = rules
        self._sender = sender
        self.honours_keys = rules.honours_idempotency_keys
        self.approvers: Sequence[str] = rules.approvers

    async def run(self, arguments: BaseModel, context: Context) -> Output:
        given, customer, rules = _plain(arguments), context.customer, self._rules
        record = await self._own_record(given, customer)
        self._backend.check(given, Call(customer, record))
        values = Values(given, customer, record)
        subject = " ".join(values.text(rules.key).casefold().split())
        if record is None:  # nothing ties the key to an owner, so two customers could share one
            subject += f" {customer.key or context.origin.conversation_id}"
        proposal = Proposal(
            subject=subject,
            arguments=given,
            label=values.text(in_language(rules.label, context.language)),
            context={"record": self._bound_part(record)} if record else {},
            objection=self._objection(record),
            approval_reason=self._approval_reason(given),
        )
        return await request_effect(self._sender, context, self, proposal, proposal.label)

    async def recheck(self, effect: Effect, customer: Identity) -> None:
        try:
            record = await self._own_record(effect.arguments, customer)
            self._backend.check(effect.arguments, Call(customer, record))
        except (ToolError, ValueError) as error:
            raise Refused(str(error)) from error
        if objection := self._objection(record):
            raise Refused(objection)

    async def send(self, effect: Effect, customer: Identity) -> dict[str, Any]:
        call = Call(customer, effect.context.get("record"), effect.id)
        kept = self._kept(await self._backend.call(effect.arguments, call))
        return kept if isinstance(kept, dict) else {"value": kept} if kept else {}

    def _bound_part(self, record: Any) -> Any:
        """What the call will use of the record, stored so that the approver sees exactly that."""
        if (http := self._settings.http) is None:
            return record
        used = http.uses() | placeholders([self._rules.key, self._rules.label])
        paths = [name.removeprefix("record.") for name in used if name.startswith("record.")]
        return keep_fields(record, [*paths, *self._rules.requires])

    def _objection(self, record: Any) -> str | None:
        for path, allowed in self._rules.requires.items():
            if str(value := field_of(record, path)).lower() not in map(str.lower, allowed):
                return f"This cannot be done while `{path}` is `{value}`."
        return None

    def _approval_reason(self, arguments: dict[str, Any]) -> str | None:
        automatic = self._rules.automatic
        if not automatic:
            return f"{self.name} always needs approval."
        for name, most in automatic.items() if isinstance(automatic, dict) else ():
            if arguments.get(name) is None or not 0 <= Decimal(str(arguments[name])) <= most:
                return f"`{name}` is outside the automatic range of 0 to {most}."
        return None
