"""Tools that pass something to staff."""

from pydantic import Field

from balie_agent.agent.calls import Output
from balie_agent.tools.spec import Arguments, Context, Tool


class HandoffArguments(Arguments):
    reason: str = Field(min_length=1, max_length=1000, description="For staff, in a sentence.")
    unanswered: bool = Field(
        True, description="False when the reason is not a question that you cannot answer."
    )


class HandoffToHuman(Tool[HandoffArguments]):
    name = "handoff_to_human"
    description = (
        "Pass the conversation to a person, when you cannot answer or help, or the customer wants"
        " one. It ends your turn, and the customer is told."
    )
    arguments = HandoffArguments
    writes = True

    async def run(self, arguments: HandoffArguments, context: Context) -> Output:
        return Output(
            data={"status": "handed_off"},
            is_evidence=False,
            ending="no_answer" if arguments.unanswered else "handoff",
            reason=arguments.reason,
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
