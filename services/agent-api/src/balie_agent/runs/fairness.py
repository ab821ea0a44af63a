"""Which waiting runs start next, so that no account, caller or customer can starve another."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

Lane = tuple[str, str]


class Ticket(NamedTuple):
    """What scheduling needs to know of a run."""

    id: str
    account: str
    principal: str
    owner: str
    not_before: datetime
    lease_until: datetime | None = None
    status: str = "pending"

    @property
    def lane(self) -> Lane:
        """An account's chat customers, its services and its staff each wait in their own line."""
        return self.account, self.principal


def choose(
    running: Sequence[Ticket], pending: Sequence[Ticket], room: int, per_owner: int, now: datetime
) -> tuple[list[str], datetime | None]:
    """The ids to start, and when to look again.

    Each free place goes to the account with the fewest runs under way, then to its lane with the
    fewest, and then to whoever has waited longest.
    """
    accounts = Counter(run.account for run in running)
    lanes = Counter(run.lane for run in running)
    owners = Counter(run.owner for run in running)
    next_due = min((run.not_before for run in pending if run.not_before > now), default=None)
    waiting: dict[Lane, deque[Ticket]] = defaultdict(deque)
    for run in sorted(pending, key=lambda run: (run.not_before, run.id)):
        if run.not_before <= now:
            waiting[run.lane].append(run)

    def rank(line: deque[Ticket]) -> tuple[int, int, datetime]:
        return accounts[line[0].account], lanes[line[0].lane], line[0].not_before

    chosen: list[str] = []
    while len(chosen) < room and any(waiting.values()):
        run = min(filter(None, waiting.values()), key=rank).popleft()
        if owners[run.owner] >= per_owner:
            next_due = now  # others may wait behind it; the next look leaves this owner out
            continue
        accounts[run.account] += 1
        lanes[run.lane] += 1
        owners[run.owner] += 1
        chosen.append(run.id)
    return chosen, next_due
