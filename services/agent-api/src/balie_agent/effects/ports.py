"""What a tool that changes something gives the ledger."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Protocol, runtime_checkable

from balie_agent.conversations.identity import Identity
from balie_agent.schema.effects import Effect
from balie_kit.errors import Unavailable


class Refused(Exception):
    """It certainly did not happen. The message goes to the model and to staff."""


class DoneBefore(Refused):
    """It cannot be done now, perhaps just because it was, so it is not reported as a failure."""


class RefusedInDoubt(Refused):
    """The other system says no, as it also does when its own call to a third one times out."""


class Pending(Unavailable):
    """The other system has accepted it, and does not know yet how it will end."""


class Doubtful(Unavailable):
    """The other system shows something else than was asked for, which only a person can judge."""


@dataclass(frozen=True)
class Proposal:
    subject: str  # the business key: an order number, say
    arguments: dict[str, Any]
    label: str
    context: dict[str, Any] = field(default_factory=dict)
    variant: str = ""  # the same variant on the same subject is the same request
    objection: str | None = None  # why it cannot be done; a repeat still gets its first outcome
    approval_reason: str | None = None
    doubts_refusals: bool = False  # the other system refuses with `RefusedInDoubt`
    amount: Decimal | None = None
    beneficiary: str | None = None
    limit_per_customer: Decimal | None = None  # on automatic amounts in 24 hours
    limit_in_all: Decimal | None = None
    undone_by: Sequence[str] | None = ()  # the operations that undo it; None if anything may


class Operation(Protocol):
    name: str
    honours_keys: bool
    timeout: float

    @property
    def approvers(self) -> Sequence[str]: ...

    async def recheck(self, effect: Effect, customer: Identity) -> None:
        """Raises `Refused` if the conditions no longer hold, `Unavailable` if it cannot tell."""

    async def send(self, effect: Effect, customer: Identity) -> dict[str, Any]:
        """Calls out once. Any exception but `Refused` means that the outcome is unknown."""


@runtime_checkable
class Findable(Protocol):
    """An operation whose outcome can be read back from the other system, if `can_find`."""

    can_find: bool

    async def find(self, effect: Effect) -> dict[str, Any] | None:
        """Ends as `send` would have, or gives None if the other system has no trace of it."""


# By account, agent and name; None once the configuration no longer has it.
Operations = Callable[[str, str, str], Operation | None]
