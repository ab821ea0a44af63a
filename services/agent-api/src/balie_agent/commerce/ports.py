"""What Balie needs from a shop. Whose order it is, and what may be refunded, is decided above."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field

from balie_agent.conversations.identity import Identity


class Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Item(Record):
    name: str
    quantity: int | Decimal
    price: Decimal


class Phone(Record):
    written: str | None
    country: str | None = None  # of the address that it was given with


class Owner(Record):
    """Who the shop says that an order belongs to. Matching any one of these is enough."""

    phones: list[Phone] = []
    emails: list[str | None] = []
    id: str | None = None


class Order(Record):
    number: str  # the one that the customer knows
    status: str
    payment_status: str | None = None
    total: Decimal
    refunded: Decimal | None  # none: some of it, but the shop does not say how much
    currency: str
    created_at: datetime | None = None
    delivered_at: datetime | None = None
    items: list[Item] = []
    has_more_items: bool | None = None

    owner: Owner = Field(exclude=True)
    id: str = Field(exclude=True)  # what the shop's API calls it
    # It has left the shop, and nobody tells the shop when it arrives.
    may_be_delivered: bool = Field(False, exclude=True)

    def shown(self, *, with_items: bool = True) -> dict[str, Any]:
        """What the model and an approver see: nothing about the owner."""
        shown = self.model_dump(mode="json", exclude_none=True)
        return shown if with_items else shown | {"items": [item.name for item in self.items[:3]]}


class Shipment(TypedDict, total=False):
    carrier: str | None
    tracking_code: str | None
    tracking_url: str | None
    status: str | None
    estimated_delivery_at: str | None
    events: list[dict[str, Any]] | None  # each has `at` and `description`; the oldest first


@dataclass(frozen=True)
class Refund:
    """Built from the ledger alone, so that every attempt sends the very same request."""

    key: str
    order_number: str
    amount: Decimal
    reason: str
    plan: dict[str, Any] = field(default_factory=dict)

    @property
    def mark(self) -> str:
        return f"[Balie {self.key}]"

    @property
    def note(self) -> str:
        """The mark goes first, where it survives if the shop cuts or cleans the text."""
        return f"{self.mark} {self.reason[:200]}"


class ByHand(Exception):
    """The shop's API cannot move this money, so a person has to. The message says why."""


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "fault"]
    text: str


class Shop(ABC):
    """Built from an `Http` and the `ShopSettings`, raising `ValueError` if those will not do.

    Every call raises `Unavailable` unless the shop gives an answer that fits its contract.
    """

    honours_keys = False  # sending a `Refund` again never pays twice
    lists_refunds = False  # `find_refund` works
    refuses_in_doubt = False  # it may say no to a refund that its gateway has paid
    finds_every_order = False  # `orders_of` misses none
    gives_own_customer_ids = True  # which need not be those that a calling service vouches for

    @abstractmethod
    async def order(self, number: str) -> Order | None:
        """The order with the number that a customer typed, whoever it belongs to."""

    @abstractmethod
    async def orders_of(self, customer: Identity) -> list[Order]:
        """Orders that may be this customer's, newest first. Those of others are dropped above."""

    @abstractmethod
    async def shipments(self, order: Order) -> list[Shipment]: ...

    @abstractmethod
    def check(self) -> AsyncIterator[Finding]:
        """Tries the access that Balie needs, for `balie doctor`, and changes nothing."""

    async def plan_refund(self, order: Order, amount: Decimal) -> dict[str, Any]:
        """What `refund` will need to know, as JSON. Raises `Refused` or `ByHand`."""
        raise ByHand("This shop's API cannot refund.")

    async def refund(self, refund: Refund) -> str:
        """Calls out once, and gives the refund's id only if that very amount went back.

        Raises `Refused` only when it is certain that no money moved.
        """
        raise NotImplementedError

    async def find_refund(self, refund: Refund) -> str | None:
        """Like `refund`, but from the shop's list of refunds. None if it is not in there."""
        raise NotImplementedError
