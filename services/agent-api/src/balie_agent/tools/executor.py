"""Runs one call that the model asked for, trusting nothing in it."""

import time

import structlog
from prometheus_client import Counter

from balie_agent.agent.calls import Output, ToolCall, as_json, failure, recorded
from balie_agent.agent.host import Halted
from balie_agent.effects.ports import Refused
from balie_agent.tools.paging import MAX_RESULT_BYTES, ReadData
from balie_agent.tools.registry import Toolbox
from balie_agent.tools.spec import BadArguments, Context, NeedsIdentity, ToolError
from balie_contracts.base import storable
from balie_kit import tracing
from balie_kit.database import DATABASE_ERRORS
from balie_kit.errors import Unavailable
from balie_kit.llm.port import Block
from balie_kit.work.leases import LeaseLost

log = structlog.get_logger()

TOOL_CALLS = Counter("balie_tool_calls", "Tool calls, by how they ended", ["tool", "result"])


class Executor:
    def __init__(self, pages: ReadData, *, is_counted: bool = True) -> None:
        self._is_counted = is_counted
        self._pages = pages

    async def call(
        self, use: Block, toolbox: Toolbox, context: Context, first: ToolCall | None
    ) -> ToolCall:
        """`first` is the earlier, identical call of this run, if there was one."""
        # An invented name is the model's text, which belongs in no log, label or trace.
        name = use["name"] if use["name"] in toolbox.tools else "unknown"
        about = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
        started = time.perf_counter()
        with tracing.span(f"execute_tool {name}", about):
            call = await self._call(use, toolbox, context, first)
            error = "tool_error" if call.result == "error" else None
            tracing.annotate({"balie.tool.result": call.result}, error=error)
        if self._is_counted:
            TOOL_CALLS.labels(name, call.result).inc()
        milliseconds = round((time.perf_counter() - started) * 1000, 1)
        log.info("tool_call", tool=name, result=call.result, ms=milliseconds)
        return call

    async def _call(
        self, use: Block, toolbox: Toolbox, context: Context, first: ToolCall | None
    ) -> ToolCall:
        if first:
            note = "This exact call was made before, and was not run again. Use its result above."
            data = {"repeated": True, "note": note}
            call = recorded(
                use, "repeated", Output(data=data, is_error=first.is_error, is_evidence=False)
            )
        else:
            call = recorded(use, *await self._run(use, toolbox, context))
            call.data = storable(call.data)
        if len((text := as_json(call.data)).encode()) > MAX_RESULT_BYTES:
            call.first_page = await self._pages.store(text, context.origin.conversation_id)
        return call

    async def _run(self, use: Block, toolbox: Toolbox, context: Context) -> tuple[str, Output]:
        tool = toolbox.tools.get(use["name"])
        if tool is None:
            return "unknown_tool", failure(f"No such tool. Use {', '.join(toolbox.tools)}.")
        roles = context.agent.tool_roles.get(tool.name)
        if roles is not None and context.principal not in roles:
            return "forbidden", failure("This tool is not permitted for whoever is asking.")
        try:
            output = await tool.call(use["input"], context)
        except BadArguments as error:
            return "bad_arguments", failure(str(error))
        except NeedsIdentity as error:
            return "refused", Output(
                data={"error": str(error)}, is_error=True, ending="needs_identity"
            )
        except (ToolError, Refused) as error:
            # Worded by code, so a reply may rest on it.
            return "refused", Output(data={"error": str(error)}, is_error=True)
        except (Halted, LeaseLost):
            raise
        except (Unavailable, TimeoutError) as error:
            return "error", failure(str(error) or "The business's system did not answer in time.")
        except Exception as error:
            if tool.writes and isinstance(error, DATABASE_ERRORS):
                raise  # the ledger may be ahead of us; a recovered run reads it again
            log.exception("tool_failed", tool=tool.name)
            return "error", failure("The tool failed.")
        if output.effect_id and output.data["status"] == "unknown":
            return "error", output  # for monitoring; the model is told not to try again
        return "refused" if output.is_error else "ok", output
