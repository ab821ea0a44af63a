"""`calculate`, so that a total or a deadline is worked out by code."""

from pydantic import Field

from balie_agent.agent.calls import CALCULATE, Output
from balie_agent.tools.spec import Arguments, Context, Tool
from balie_kit.checking.calculation import BadExpression, calculate


class CalculateArguments(Arguments):
    expression: str = Field(
        description="Such as `2 * 59.90 + 19.90`, `250 * 15 / 100`, `2027-01-04 - 2026-12-28` or"
        " `2026-12-28 + 7 days` (or hours, working days, weeks, months, years)."
    )


class Calculate(Tool[CalculateArguments]):
    name = CALCULATE
    description = (
        "Work out an amount or a date. Use it for any result that takes more than one step. You"
        " may state the result only if each figure in the expression comes from a passage, the"
        " policy or a tool result, or is a count or date that the customer gave."
    )
    arguments = CalculateArguments

    async def run(self, arguments: CalculateArguments, context: Context) -> Output:
        try:
            return Output(data=calculate(arguments.expression))
        except BadExpression as error:
            return Output(data={"error": str(error)}, is_error=True, is_evidence=False)
