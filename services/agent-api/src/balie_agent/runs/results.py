"""The one count that a run is in. The overview and the list of runs both ask here."""

from sqlalchemy import case

from balie_agent.schema.runs import Run

# The first that fits, as a `balie_contracts.runs.RunResult`.
RESULT = case(
    (Run.ended_at.is_(None), "under_way"),
    (Run.status.in_(["failed", "cancelled"]), Run.status),
    (Run.handoff | (Run.outcome == "handed_off"), "handed_off"),
    (Run.outcome.in_(["answered", "quoted"]), "answered"),
    else_=Run.outcome,
)
