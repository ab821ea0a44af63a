"""Which actions a reply says were taken for this customer."""

import re
from typing import Literal

from balie_kit.language import fold

Action = Literal["refund", "cancellation", "transfer"]

_DONE: dict[Action, str] = {
    "refund": r"estornei|reembolsei|reembolso foi|have refunded",
    "cancellation": r"cancelei|foi cancelado|have cancelled",
    "transfer": r"vou te transferir|transferring you",
}


def claimed_actions(reply: str) -> set[Action]:
    return {action for action, pattern in _DONE.items() if re.search(pattern, fold(reply))}
