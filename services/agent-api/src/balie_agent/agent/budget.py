"""Whether a run may make one more paid call, and how large it may be."""

from balie_agent.config.agents import Limits

# Less room than this would only buy a reply that is cut off.
_MIN_OUTPUT_TOKENS = 256


class RunFailed(Exception):
    """The argument is the run's `failure_reason`."""


def require_turn(limits: Limits, turns_used: int) -> None:
    if turns_used >= limits.turns:
        raise RunFailed("max_turns_exceeded")


def output_allowance(limits: Limits, tokens_used: int, input_tokens: int, wanted: int) -> int:
    """The `max_tokens` that keeps the run within its budget even if the model uses them all."""
    allowance = min(wanted, limits.tokens - tokens_used - input_tokens)
    if allowance < min(wanted, _MIN_OUTPUT_TOKENS):
        raise RunFailed("budget_exceeded")
    return allowance
