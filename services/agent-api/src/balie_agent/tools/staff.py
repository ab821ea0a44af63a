"""Tools that pass something to staff."""

from collections.abc import Collection
from functools import cached_property

from pydantic import Field

from balie_agent.agent.calls import HANDOFF, Output
from balie_agent.agent.prompting import AFTER_HANDOFF
from balie_agent.tools.spec import Arguments, Context, Tool, schema_of
from balie_kit.llm.port import ToolSpec


class HandoffArguments(Arguments):
    reason: str = Field(min_length=1, max_length=1000, description="For staff, in a sentence.")
    unanswered: bool = Field(
        True, description="False when the reason is not a question that you cannot answer."
    )
    topic: str | None = None


class HandoffToHuman(Tool[HandoffArguments]):
    name = HANDOFF
    description = (
        "Pass the conversation to a person, when you cannot answer or help, or the customer wants"
        " one. No tool can be used after it."
    )
    arguments = HandoffArguments
    writes = True

    def __init__(self, topics: Collection[str]) -> None:
        self._topics = list(topics)

    @cached_property
    def _fixed_spec(self) -> ToolSpec:
        schema = schema_of(self.arguments)
        del schema["properties"]["topic"]
        if self._topics:
            description = "Only if it is one of the topics that always go to a person."
            topic = {"type": "string", "enum": self._topics, "description": description}
            schema["properties"]["topic"] = topic
        return ToolSpec(self.name, self.description, schema)

    async def run(self, arguments: HandoffArguments, context: Context) -> Output:
        named = (arguments.topic or "").strip().casefold()
        return Output(
            data={"status": "handed_off", "note": AFTER_HANDOFF},
            is_evidence=False,
            ending="no_answer" if arguments.unanswered else "handoff",
            reason=arguments.reason,
            # A topic that does not exist must not keep the customer from a person.
            topic=next((topic for topic in self._topics if topic.casefold() == named), None),
        )


class DraftArguments(Arguments):
    text: str = Field(min_length=1, max_length=4000)


class DraftReply(Tool[DraftArguments]):
    name = "draft_reply"
    description = "Leave a suggested reply for staff to review. The customer does not see it."
    arguments = DraftArguments
    writes = True

    async def run(self, arguments: DraftArguments, context: Context) -> Output:
        return Output(data={"status": "saved_for_staff"}, is_evidence=False, draft=arguments.text)
