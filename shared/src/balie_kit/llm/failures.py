"""What a provider's HTTP status says about retrying and about the bill."""

import math
from collections.abc import Mapping

from balie_kit.llm.port import ModelError

_FIXES = {
    401: "check the API key",
    402: "check the account's billing",
    403: "the API key may not use this model",
    404: "check the model's name and the base URL",
}


def status_error(
    model: str, status: int, headers: Mapping[str, str], detail: str = "", *, lasting: bool = False
) -> ModelError:
    retryable = status in (408, 409, 429) or status >= 500
    if (advice := headers.get("x-should-retry")) in ("true", "false"):
        retryable = advice == "true"
    notes = "; ".join(filter(None, (detail, _FIXES.get(status))))
    return ModelError(
        f"{model} answered HTTP {status}" + (f" ({notes})" if notes else ""),
        retryable=retryable and not lasting,
        maybe_billed=False,  # providers do not charge for an error
        retry_after=_seconds(headers.get("retry-after", "")),
    )


def no_answer(model: str, cause: BaseException, *, sent: bool) -> ModelError:
    what = "did not answer" if sent else "could not be reached"
    return ModelError(f"{model} {what} ({type(cause).__name__})", retryable=True, maybe_billed=sent)


def unreadable(model: str) -> ModelError:
    return ModelError(f"{model} sent an unreadable response", retryable=True, maybe_billed=True)


def _seconds(header: str) -> float | None:
    try:
        seconds = float(header)
    except ValueError:
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None
