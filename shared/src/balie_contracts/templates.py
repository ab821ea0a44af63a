"""Templates: wordings that a channel has approved, and that may be sent at any time."""

from typing import Annotated

from pydantic import Field

from balie_contracts.base import RequestModel, ResponseModel

Value = Annotated[
    str,
    Field(max_length=1024, pattern=r"^[^\n\r\t]*\S[^\n\r\t]*$", coerce_numbers_to_str=True),
]


class MessageTemplate(ResponseModel):
    name: str = Field(examples=["support_update"])
    language: str = Field(description="Meta's code for it.", examples=["pt_BR"])
    text: str = Field(
        description="Its header, body, footer and buttons, with each parameter's name in braces.",
        examples=["Novidades sobre o seu atendimento: {{1}} Responda por aqui."],
    )
    parameter_count: int = Field(examples=[1])
    parameter_names: list[str] = Field(examples=[["1"]])


class Template(RequestModel):
    name: str = Field(pattern=r"^[a-z0-9_]{1,512}$", examples=["order_update"])
    language: str = Field(pattern=r"^[A-Za-z_]{2,16}$", examples=["pt_BR"])
    parameters: list[Value] | dict[str, Value] = Field(
        [],
        max_length=50,
        description="One line each: by name, or in the order of the template's `parameter_names`.",
        examples=[["ORD-1042"]],
    )
