"""What a reply may rest on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from balie_contracts.rag import Passage


@dataclass(frozen=True)
class Evidence:
    passages: Sequence[Passage] = ()
    policy: str = ""
    # In the business's time zone, as the model was told it.
    now: datetime | None = None
    # JSON values, with amounts as decimal strings.
    tool_results: Sequence[Any] = ()
    # Good for identifiers only: anyone can type an amount.
    customer_texts: Sequence[str] = ()
    # What staff or code told the customer.
    confirmed_texts: Sequence[str] = ()
