"""The tools of balie.yaml, as the agent and the ledger know them."""

from collections.abc import Sequence
from typing import Any

import structlog
from pydantic import BaseModel

from balie_agent.agent.calls import Output
from balie_agent.config.tools import CustomTool, EffectRules
from balie_agent.conversations.identity import Identity
from balie_agent.schema.effects import Effect
from balie_agent.tools.custom.guard import Guard
from balie_agent.tools.custom.parameters import arguments_model
from balie_agent.tools.custom.toolset import Call
from balie_agent.tools.spec import AnyTool, Context, Tool, request_effect
from balie_kit.errors import Unavailable
from balie_kit.llm.port import ToolSpec

log = structlog.get_logger()


class RequestTool(Tool[BaseModel]):
    writes = True

    def __init__(self, name: str, settings: CustomTool) -> None:
        self.name = name
        self.description = settings.description
        self.arguments = arguments_model(settings.parameters)
        self._title = settings.request or name

    async def run(self, arguments: BaseModel, context: Context) -> Output:
        data = {"status": "filed_for_staff", "note": "Nothing is confirmed until a person replies."}
        return Output(data=data, request=self.note(arguments), reason=self._title)

    def note(self, arguments: BaseModel) -> str:
        given = arguments.model_dump(mode="json", by_alias=True, exclude_none=True)
        lines = (
            f"{name}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
            for name, value in given.items()
        )
        return "\n".join([self._title, *lines])


class ReadTool(AnyTool):
    def __init__(self, name: str, guard: Guard) -> None:
        self.name = name
        self._guard = guard
        self._problem = ""

    async def spec(self) -> ToolSpec | None:
        try:
            signature = await self._guard.describe()
        except Unavailable as error:
            if str(error) != self._problem:
                log.warning("tool_left_out", tool=self.name, cause=str(error))
            self._problem = str(error)
            return None
        self._problem = ""
        return ToolSpec(self.name, signature.description, signature.schema)

    async def call(self, input: Any, context: Context) -> Output:
        return await self._run((await self._guard.describe()).parse(input), context)

    async def _run(self, arguments: dict[str, Any], context: Context) -> Output:
        return Output(data=await self._guard.read(arguments, context.customer))


class EffectTool(ReadTool):
    writes = True

    def __init__(self, name: str, guard: Guard, rules: EffectRules, timeout: float) -> None:
        super().__init__(name, guard)
        self.timeout = timeout
        self.honours_keys = rules.honours_idempotency_keys
        self.approvers: Sequence[str] = rules.approvers

    async def _run(self, arguments: dict[str, Any], context: Context) -> Output:
        conversation_id, timezone = (
            context.origin.conversation_id,
            context.account.business.timezone,
        )
        proposal = await self._guard.propose(
            arguments, context.customer, context.language, timezone, conversation_id
        )
        return await request_effect(context, self, proposal, proposal.label)

    async def recheck(self, effect: Effect, customer: Identity) -> None:
        await self._guard.recheck(effect.arguments, customer)

    async def send(self, effect: Effect, customer: Identity) -> dict[str, Any]:
        call = Call(customer, effect.context.get("record"), effect.id)
        return await self._guard.change(effect.arguments, call)
