"""Who a customer is known to be, and whether a record is theirs."""

import re
from dataclasses import dataclass

from balie_agent.conversations import phones
from balie_agent.schema.conversations import Customer
from balie_contracts.runs import VouchedCustomer
from balie_kit.errors import Invalid


@dataclass(frozen=True)
class Identity:
    """Verified by WhatsApp or vouched for by a calling service; only `name` is their own word."""

    phone: str | None = None  # digits, country code first
    email: str | None = None
    id: str | None = None  # in the business's own system
    name: str | None = None

    @classmethod
    def of(cls, customer: Customer) -> "Identity":
        return cls(customer.phone, customer.email, customer.external_id, customer.name)

    @classmethod
    def vouched(cls, given: VouchedCustomer, country: str | None) -> "Identity":
        id, phone, email = ((value or "").strip() for value in (given.id, given.phone, given.email))
        number = phones.checked(phone, country, "customer.phone") if phone else None
        if email and not re.fullmatch(r"[^@\s]+@[^@\s]+", email):
            raise Invalid("customer.email must be an e-mail address.")
        return cls(number, email.lower() or None, id or None, given.name)

    @property
    def key(self) -> str | None:
        """One string for this person, the same on every channel that knows their phone."""
        if self.phone:
            return f"phone:{phones.forms(self.phone)[0]}"
        if self.email:
            return f"email:{self.email}"
        return f"id:{self.id}" if self.id else None

    def owns(
        self, country: str | None, phone: object = None, email: object = None, id: object = None
    ) -> bool:
        """Whether a record with these owner fields is theirs. A missing one matches nothing."""
        return (
            phones.is_same(self.phone, phone, country)
            or (bool(self.email) and isinstance(email, str) and email.strip().lower() == self.email)
            or (bool(self.id) and isinstance(id, str | int) and str(id) == self.id)
        )
