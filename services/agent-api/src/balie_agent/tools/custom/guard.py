"""The one wrapper around every toolset: whose data a call reaches, what the model sees of it,
and what the ledger is asked. No backend is called from anywhere else."""

import asyncio
import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from balie_agent.config.agents import in_language
from balie_agent.config.business import Business
from balie_agent.config.tools import CustomTool, EffectRules
from balie_agent.conversations.identity import Identity
from balie_agent.effects.ports import Proposal, Refused
from balie_agent.tools.custom import outcomes
from balie_agent.tools.custom.fields import all_theirs, field_of, keep_fields, only_theirs
from balie_agent.tools.custom.templates import Values
from balie_agent.tools.custom.toolset import Call, ErrorAnswer, Request, Signature, Toolsets
from balie_agent.tools.spec import NeedsIdentity, ToolError
from balie_kit.errors import Unavailable

_NOT_FOUND = "Nothing was found for this customer."
_PUBLIC = "Not checked: the tool is public."
_BOUND = "Left to your system: the request names the customer."
_SAYS_NOT_FOUND = re.compile(r"not found|no such|does not exist|\b404\b", re.IGNORECASE)

# Hears each step's name and substance, for `balie tools try`.
Observer = Callable[[str, Any], None]


class Guard:
    def __init__(
        self,
        tool: CustomTool,
        toolsets: Toolsets,
        business: Business,
        observe: Observer = lambda _step, _what: None,
    ) -> None:
        self._tool = tool
        self._backend = toolsets.backend(tool)
        self._lookup = toolsets.backend(tool.lookup) if tool.lookup else None
        self._business = business
        self._observe = observe
        fields = tool.owner.model_dump(include={"phone", "email", "id"}) if tool.owner else {}
        self._owner_paths = {kind: path for kind, path in fields.items() if path}

    async def describe(self) -> Signature:
        if self._lookup:
            await self._lookup.describe()
        return await self._backend.describe()

    async def read(self, arguments: dict[str, Any], customer: Identity) -> Any:
        """What the model may see."""
        request = await self._prepare(arguments, await self._own(arguments, customer))
        is_checked = self._tool.result_is_checked
        result = await self._fetch(request, is_anyones=is_checked)
        if is_checked and result is not None:
            theirs = only_theirs(result, self._owner_paths, self._owns(customer))
            self._observe("Ownership", self._verdict(result, theirs is not None, customer))
            result = theirs
        if result is None:
            raise ToolError(_NOT_FOUND)
        return self._kept(result)

    async def propose(
        self,
        arguments: dict[str, Any],
        customer: Identity,
        language: str,
        timezone: ZoneInfo,
        conversation_id: str,
    ) -> Proposal:
        rules, call = self._rules, await self._own(arguments, customer)
        await self._prepare(arguments, call)
        values = Values(arguments, call)
        subject = values.key(rules.key)
        if call.record is None:  # nothing ties the key to an owner, so customers could share one
            subject += f" {customer.key or conversation_id}"
        return Proposal(
            subject=subject,
            arguments=arguments,
            label=values.wording(in_language(rules.label, language), language, timezone),
            context={"record": self._used_part(call.record)} if call.record else {},
            objection=self._objection(call.record),
            approval_reason=self._approval_reason(arguments),
            beneficiary=customer.key,
            undone_by=rules.undone_by,
        )

    async def recheck(self, arguments: dict[str, Any], customer: Identity) -> None:
        try:
            call = await self._own(arguments, customer)
            await self._prepare(arguments, call)
        except (ToolError, ValueError) as error:
            raise Refused(str(error)) from error
        if objection := self._objection(call.record):
            raise Refused(objection)

    async def change(self, arguments: dict[str, Any], call: Call) -> dict[str, Any]:
        """Only for the ledger to call, once it has committed the intent."""
        try:
            request = await self._prepare(arguments, call)
        except (ToolError, ValueError, Unavailable) as error:
            raise Refused(str(error)) from error
        try:
            answer = await request.send()
        except ErrorAnswer as error:  # the tool may have failed after it made the change
            answer = {"error": str(error)}
        outcomes.confirm(answer, self._tool, Values(arguments, call).text)
        kept = self._kept(answer)
        return kept if isinstance(kept, dict) else {"value": kept} if kept else {}

    @property
    def _rules(self) -> EffectRules:
        assert self._tool.effect
        return self._tool.effect

    def _owns(self, customer: Identity) -> Callable[..., bool]:
        return partial(customer.owns, self._business.country)

    async def _own(self, arguments: dict[str, Any], customer: Identity) -> Call:
        """Raises unless the call may go ahead for this customer."""
        if self._tool.owner and customer.key is None:
            raise NeedsIdentity
        if self._lookup is None or self._tool.lookup is None:
            if not self._tool.result_is_checked:
                self._observe("Ownership", _PUBLIC if self._tool.public else _BOUND)
            return Call(customer)
        if any(isinstance(arguments.get(name), list) for name in self._tool.lookup.sends()):
            raise ToolError("Ownership is checked for one record at a time, so give just one.")
        request = await self._lookup.prepare(arguments, Call(customer))
        self._observe("Lookup", request.shown)
        record = await self._fetch(request, is_anyones=True)
        # Not just one of them: the call that follows could be about any.
        is_theirs = all_theirs(record, self._owner_paths, self._owns(customer))
        self._observe("Ownership", self._verdict(record, is_theirs, customer))
        if not is_theirs:
            raise ToolError(_NOT_FOUND)
        return Call(customer, record)

    async def _prepare(self, arguments: dict[str, Any], call: Call) -> Request:
        request = await self._backend.prepare(arguments, call)
        self._observe("Request", request.shown)
        return request

    async def _fetch(self, request: Request, is_anyones: bool) -> Any:
        try:
            async with asyncio.timeout(self._tool.timeout_seconds):
                answer = await request.send()
        except ErrorAnswer as error:
            self._observe("Answer", f"An error: {error}")
            if not is_anyones:
                raise
            # Its words may be about another customer, whose record must look like a missing one.
            if not _SAYS_NOT_FOUND.search(str(error)):
                raise Unavailable("The business's system reported an error.") from error
            return None
        self._observe("Answer", "There is no such thing." if answer is None else answer)
        return answer

    def _verdict(self, data: Any, has_passed: bool, customer: Identity) -> str:
        where = " or ".join(f"`{path}`" for path in self._owner_paths.values())
        if all_theirs(data, self._owner_paths, self._owns(customer)):
            return f"Passed: {where} names this customer."
        if has_passed:
            return f"Passed in part: records in which {where} does not name them are left out."
        if only_theirs(data, self._owner_paths, lambda **found: any(found.values())) is None:
            return f"Refused: the answer holds nothing at {where}."
        return f"Refused: {where} names someone else."

    def _kept(self, result: Any) -> Any:
        tool = self._tool
        if tool.keep is None and (tool.python or (tool.mcp and not tool.effect)):
            return result
        return keep_fields(result, tool.keep or [])

    def _used_part(self, record: Any) -> Any:
        """What the call will use of the record, stored so that the approver sees exactly that."""
        if self._tool.python:
            return record
        used = self._tool.sends() | self._rules.uses()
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
            return "This tool always needs approval."
        for name, most in automatic.items() if isinstance(automatic, dict) else ():
            if not _is_within(arguments.get(name), most):
                return f"`{name}` is outside the automatic range of 0 to {most}."
        return None


def _is_within(value: Any, most: Decimal) -> bool:
    """A list counts by its sum."""
    try:
        numbers = [Decimal(str(each)) for each in (value if isinstance(value, list) else [value])]
        return all(number >= 0 for number in numbers) and sum(numbers) <= most
    except InvalidOperation:
        return False
