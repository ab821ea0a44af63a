"""What the demo shop's API takes and returns. Amounts travel as decimal strings."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from balie_cli.demo.seed import Status

T = TypeVar("T")
ShortText = Annotated[str, Field(max_length=2000)]


class Listing(BaseModel, Generic[T]):
    items: list[T]


class Item(BaseModel):
    name: str
    quantity: int
    price: Decimal


class Owned(BaseModel):
    customer_phone: str | None
    customer_email: str


class Order(Owned):
    number: str
    status: Status
    total: Decimal
    refunded: Decimal
    currency: str = "BRL"
    items: list[Item]
    created_at: datetime
    delivered_at: datetime | None


class TrackingEvent(BaseModel):
    at: datetime
    description: str


class Shipment(BaseModel):
    carrier: str
    tracking_code: str
    status: str
    events: list[TrackingEvent]


class Invoice(Owned):
    number: str
    order_number: str
    issued_at: datetime
    total: Decimal
    currency: str
    url: str


class Reason(BaseModel):
    reason: ShortText = ""


class RefundRequest(Reason):
    amount: Decimal = Field(gt=0, max_digits=12, decimal_places=2, examples=["89.90"])


class Refund(RefundRequest):
    id: str
    order_number: str
    idempotency_key: str | None = None


class ReplacementRequest(Reason):
    item: ShortText | None = Field(None, description="The whole order if left out.")


class Replacement(ReplacementRequest):
    id: str
    order_number: str


class Slot(BaseModel):
    id: str
    starts_at: datetime
    minutes: int = 30


class AppointmentRequest(BaseModel):
    slot: ShortText = Field(description="The id of a free slot.")
    name: ShortText | None = None
    topic: ShortText | None = None
    customer_phone: ShortText | None = None
    customer_email: ShortText | None = None


class Move(BaseModel):
    slot: ShortText = Field(description="The id of a free slot.")


class Appointment(AppointmentRequest):
    id: str
    status: Literal["booked", "cancelled"] = "booked"
    starts_at: datetime
