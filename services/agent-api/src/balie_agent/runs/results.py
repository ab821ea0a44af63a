"""The one count that a run is in. The overview and the list of runs both ask here."""

from datetime import datetime

from sqlalchemy import ColumnElement, case, false, func, select, true

from balie_agent.schema.runs import Run
from balie_contracts.runs import RunResult

# The first that fits, as a `balie_contracts.runs.RunResult`.
RESULT = case(
    (Run.ended_at.is_(None), "under_way"),
    (Run.status.in_(["failed", "cancelled"]), Run.status),
    (Run.handoff | (Run.outcome == "handed_off"), "handed_off"),
    (Run.outcome.in_(["answered", "quoted"]), "answered"),
    else_=Run.outcome,
)
_STATUSES = {"under_way": ["pending", "running"], "failed": ["failed"], "cancelled": ["cancelled"]}


def has_result(result: RunResult) -> ColumnElement[bool]:
    fits = RESULT == result  # noqa: SIM300
    if result in _STATUSES:  # which an index can find
        return fits & Run.status.in_(_STATUSES[result])
    # PostgreSQL expects the bare comparison to fit hardly any run, and would sort them all.
    return case((fits, true()), else_=false())


def first_id_since(account: str, since: datetime) -> ColumnElement[str]:
    """Ids sort by time, so this keeps a query that goes by them out of the older history."""
    # Of the bare column, the database would seek it by reading every older run.
    first = select(func.min(Run.id + "")).where(Run.account == account, Run.created_at >= since)
    return first.correlate(None).scalar_subquery()
