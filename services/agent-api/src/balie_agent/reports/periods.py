"""The days or hours of a report, by the business's own clock."""

import math
from datetime import UTC, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Case, case


def period_starts(now: datetime, zone: ZoneInfo, days: int) -> list[datetime]:
    def midnight(days_ago: int) -> datetime:
        day = now.astimezone(zone).date() - timedelta(days=days_ago)
        return datetime.combine(day, time(), zone).astimezone(UTC)

    if days > 1:
        return [midnight(days_ago) for days_ago in reversed(range(days))]
    hours = math.ceil((midnight(-1) - midnight(0)) / timedelta(hours=1))
    return [midnight(0) + timedelta(hours=hour) for hour in range(hours)]


def period_of(moment: Any, starts: list[datetime]) -> Case[int]:
    """The index in `starts` of the period that a column's value falls in."""
    return case(*[(moment >= at, index) for index, at in reversed(list(enumerate(starts)))])


def nearest_rank(count: int, percent: int) -> int:
    """The place, from 0, of that percentile among so many sorted values."""
    return (count * percent + 99) // 100 - 1
