"""What is counted and logged when a run ends."""

import structlog
from prometheus_client import Counter, Histogram

from balie_agent.agent.endings import Ending
from balie_contracts import runs as wire
from balie_kit import clock

log = structlog.get_logger()

_AGENT = ["account", "agent"]
RUNS = Counter("balie_runs", "Runs that ended", [*_AGENT, "status", "outcome", "failure_reason"])
FALLBACKS = Counter("balie_quote_fallbacks", "Runs that quoted in place of the model", ["reason"])
TURNS = Histogram(
    "balie_run_turns", "Model turns in a run", _AGENT, buckets=[*range(13), 16, 24, 48]
)
TOKENS = Histogram(
    "balie_run_tokens",
    "Tokens in a run",
    _AGENT,
    buckets=[0, *(500 * 2 ** (n / 2) for n in range(18))],
)
COST = Histogram(
    "balie_run_cost_usd",
    "Cost of a run",
    _AGENT,
    buckets=[0, *(2 ** (n / 2) / 2000 for n in range(24))],
)
SECONDS = Histogram(
    "balie_run_seconds",
    "From a run's creation to its end",
    buckets=[0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 30, 60, 120, 300],
)


def record_end(account: str, run: wire.Run, ending: Ending) -> None:
    RUNS.labels(account, run.agent, run.status, run.outcome, run.failure_reason or "").inc()
    if run.turns_used:
        TURNS.labels(account, run.agent).observe(run.turns_used)
        TOKENS.labels(account, run.agent).observe(run.tokens_used)
        COST.labels(account, run.agent).observe(float(run.cost_usd))
    if ending.fallback_reason:
        FALLBACKS.labels(ending.fallback_reason).inc()
    SECONDS.observe((clock.now() - run.created_at).total_seconds())
    fields = {
        "status",
        "outcome",
        "failure_reason",
        "stop_reason",
        "turns_used",
        "tokens_used",
        "cost_usd",
    }
    log.info(
        "run_ended", fallback=ending.fallback_reason, **run.model_dump(mode="json", include=fields)
    )
