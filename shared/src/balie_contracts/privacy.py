"""Finding, exporting and erasing one person."""

from datetime import datetime
from typing import Self

from pydantic import ConfigDict, Field, model_validator

from balie_contracts.base import RequestModel, ResponseModel
from balie_contracts.conversations import Customer


class PersonQuery(RequestModel):
    """A customer record is the person's if it has any one of these."""

    model_config = ConfigDict(
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        json_schema_extra={"examples": [{"phone": "+5511955550101"}]},
    )

    phone: str | None = Field(
        None, max_length=32, description="With no country code, it is of the business's country."
    )
    email: str | None = Field(None, max_length=254)
    user_id: str | None = Field(
        None, max_length=256, description="On WhatsApp or another channel; also a former one."
    )
    external_id: str | None = Field(None, max_length=200, description="In your own system.")
    customer_id: str | None = Field(None, max_length=64, description="Balie's, of one record.")

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if not any(getattr(self, name) for name in PersonQuery.model_fields):
            raise ValueError(f"give at least one of {', '.join(PersonQuery.model_fields)}")
        return self


class Erasure(PersonQuery):
    forget_opt_out: bool = Field(
        False, description="Keep no trace of an opt-out either, so that outreach can reach them."
    )


class Holdings(ResponseModel):
    """What is stored about a person or, after erasing, what was."""

    customers: list[Customer] = Field(description="One for each way in which they are known.")
    related: list[Customer] = Field(
        description="Not included, though they share an identifier with one that is. If they are"
        " the same person, ask again with that identifier."
    )
    conversations: int = Field(examples=[2])
    messages: int = Field(examples=[14])
    effects: int = Field(description="Ledger rows. They stay, without what is personal.")
    open_effects: list[str] = Field(description="Erasing waits until these are decided or settled.")
    webhook_items: int = Field(description="As a channel sent them.")
    opted_out_at: datetime | None = Field(
        description="An opt-out outlives erasure, as a hash of their phone and user ID."
    )
