"""What the loop needs from outside. `runs.host` provides it with a database, a model and tools."""

from collections.abc import Sequence
from typing import Protocol

from balie_agent.agent.calls import Search, ToolCall
from balie_agent.agent.endings import Ending
from balie_agent.agent.escalation import Screening
from balie_agent.agent.memory import Past
from balie_agent.agent.situation import Situation
from balie_agent.agent.steps import Purpose
from balie_agent.agent.transcript import Transcript
from balie_contracts.rag import Passage
from balie_contracts.runs import StopReason
from balie_kit.llm.port import Block, Message, ModelRequest, ToolSpec


class Halted(Exception):
    """The run may not go on as it was. No tool turns this into a result for the model."""


class Unread(Halted):
    """The customer wrote again, perhaps to correct themselves."""


class Stopped(Halted):
    def __init__(self, reason: StopReason) -> None:
        self.reason = reason


class NoModel(Exception):
    """A paid call cannot be made. The argument is why."""


class Host(Protocol):
    """One run's surroundings. Any call that goes outside first stores the transcript's steps."""

    transcript: Transcript
    model: str | None  # none: quote mode
    has_judge: bool

    async def situation(self) -> Situation: ...

    async def past(self) -> Past: ...

    async def screen(self, text: str) -> Screening:
        """Looks for the topics that always go to a person."""

    async def search(self, question: str, history: Sequence[str]) -> Search | None:
        """None when the help pages cannot be reached."""

    async def whole_collection(self) -> list[Passage]:
        """Empty unless the model should read all of it, instead of what a search finds."""

    async def tool_specs(self) -> list[ToolSpec]: ...

    def effect_tools(self) -> list[str]:
        """The tools that change something for the customer."""

    def writes(self, tool: str) -> bool: ...

    async def call_tools(self, uses: list[Block]) -> list[ToolCall]:
        """Runs them together. An effect is not made while the customer has a message `Unread`."""

    async def with_files(self, turns: list[Message]) -> list[Message]:
        """Puts each attachment in the place of its reference."""

    async def call_model(self, purpose: Purpose, request: ModelRequest) -> None:
        """Adds the response or the verdict to the transcript, or raises `NoModel`."""

    async def take_late_messages(self) -> None:
        """Makes what is `Unread` a part of this run's situation."""

    async def close(self, ending: Ending, *, unless_unread: bool) -> None:
        """Ends the run and sends its reply, in one commit."""
