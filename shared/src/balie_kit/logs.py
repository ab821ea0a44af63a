"""One JSON object a line on standard error. Log ids and counts, never secrets or message text."""

import logging
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from structlog.typing import EventDict, Processor

# At INFO these log URLs and job arguments, which can hold phone numbers and tokens.
_TALKATIVE = ("httpx", "httpx2", "httpcore", "httpcore2", "arq", "apprise", "alembic", "uvicorn")
_hushed = threading.Event()


class _StandardError:
    """Looks `sys.stderr` up for each line, since a progress bar or a test may have replaced it."""

    def msg(self, line: str) -> None:
        sys.stderr.write(line + "\n")

    debug = info = warning = error = critical = exception = msg


def configure_logging(level: str = "info") -> None:
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        _exception_without_message,
        structlog.processors.JSONRenderer(),
    ]
    structlog.configure(
        processors=[_unless_hushed, *shared],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _StandardError(),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    drop_meta = structlog.stdlib.ProcessorFormatter.remove_processors_meta
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processors=[drop_meta, *shared]))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.WARNING)


@contextmanager
def only_warnings() -> Iterator[None]:
    """Leaves out lesser lines for a while, in all threads. A logger's own level cannot change."""
    _hushed.set()
    try:
        yield
    finally:
        _hushed.clear()


def _unless_hushed(_logger: object, method: str, event: EventDict) -> EventDict:
    if method in ("debug", "info") and _hushed.is_set():
        raise structlog.DropEvent
    return event


def _exception_without_message(_logger: object, _method: str, event: EventDict) -> EventDict:
    """An exception's message can quote a customer's text, so only its type and place are kept."""
    info = event.pop("exc_info", None)
    if info is True:
        info = sys.exc_info()
    error = info[1] if isinstance(info, tuple) else info
    if isinstance(error, BaseException):
        frames = traceback.extract_tb(error.__traceback__)
        event["error"] = f"{type(error).__module__}.{type(error).__qualname__}"
        event["traceback"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return event
