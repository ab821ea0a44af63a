"""What staff can ask about the WhatsApp channel."""

from pydantic import Field

from balie_contracts.base import ResponseModel


class MessageTemplate(ResponseModel):
    name: str = Field(examples=["support_update"])
    language: str = Field(description="Meta's code for it.", examples=["pt_BR"])
    text: str = Field(examples=["Novidades sobre o seu atendimento: {{1}} Responda por aqui."])
    parameter_count: int = Field(examples=[1])
