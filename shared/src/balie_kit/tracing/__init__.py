"""OpenTelemetry traces. Unless `exporting` finds an exporter set, all of this does nothing.

As in the logs, attributes hold ids and counts, and never secrets or what anyone wrote.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Literal

from balie_kit.env_file import read_env_file

if TYPE_CHECKING:
    from balie_kit.tracing.sdk import Tracer

Attributes = Mapping[str, str | int | float | list[str] | None]
Kind = Literal["internal", "server", "client", "consumer"]

_NOTHING = nullcontext()
_tracer: "Tracer | None" = None


@contextmanager
def exporting(service: str) -> Iterator[None]:
    """For the life of a process. On leaving, what is left is sent."""
    global _tracer
    for name, value in read_env_file().items():
        if name.startswith("OTEL_") and not os.environ.get(name):
            os.environ[name] = value  # the SDK reads only the real environment
    has_address = any(os.environ.get(f"OTEL_EXPORTER_OTLP_{it}ENDPOINT") for it in ("", "TRACES_"))
    exporter = _setting("OTEL_TRACES_EXPORTER") or ("otlp" if has_address else "none")
    if exporter != "none" and _setting("OTEL_SDK_DISABLED") != "true":
        from balie_kit.tracing.sdk import Tracer

        _tracer = Tracer(service, exporter)
    try:
        yield
    finally:
        tracer, _tracer = _tracer, None
        if tracer:
            tracer.close()


def is_on() -> bool:
    return _tracer is not None


def captures_content() -> bool:
    asked = _setting("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")
    return is_on() and asked in ("true", "span_only", "span_and_event")


def span(
    name: str,
    attributes: Attributes | None = None,
    kind: Kind = "internal",
    parent: str | None = None,
) -> AbstractContextManager[None]:
    """`parent` is a `traceparent` from another task or process; by default it is the open span."""
    return _tracer.span(name, attributes or {}, kind, parent) if _tracer else _NOTHING


def job(queue: str, parent: str | None) -> AbstractContextManager[None]:
    """Work from a queue, in the trace of whatever queued it."""
    return span(f"process {queue}", {"messaging.destination.name": queue}, "consumer", parent)


def annotate(attributes: Attributes, *, name: str | None = None, error: str | None = None) -> None:
    """Adds to the open span. `error` is a kind of failure, not a message."""
    if _tracer:
        _tracer.annotate(attributes, name, error)


def traceparent() -> str | None:
    """The open span in W3C's form, to keep with queued work or to send in a header."""
    return _tracer.traceparent() if _tracer else None


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip().lower()
