"""The only module that imports OpenTelemetry's SDK, and only imported when tracing is on."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

import structlog
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter, SpanExporter
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from balie_kit.errors import Misconfigured
from balie_kit.tracing import Attributes, Kind

_HEADER = re.compile(r"\s*[\w.-]+\s*=[ !#-:<-\[\]-~]*", re.ASCII)  # with no quote, ; or backslash
_W3C = TraceContextTextMapPropagator()
# From the names that the logs have for them.
_IDS = {"conversation_id": "gen_ai.conversation.id", "run_id": "balie.run.id"}


class Tracer:
    """Its provider is not made the global one. FastAPI would then record paths and queries, which
    hold phone numbers and tokens, and the model's SDK would count each call a second time."""

    def __init__(self, service: str, exporter: str) -> None:
        ours = Resource.create({"service.name": service, "service.version": version("balie")})
        self._provider = TracerProvider(resource=ours.merge(OTELResourceDetector().detect()))
        self._provider.add_span_processor(BatchSpanProcessor(_exporter(exporter)))
        self._tracer = self._provider.get_tracer("balie")

    @contextmanager
    def span(
        self, name: str, attributes: Attributes, kind: Kind, parent: str | None
    ) -> Iterator[None]:
        with self._tracer.start_as_current_span(
            name,
            _W3C.extract({"traceparent": parent}) if parent else None,
            trace.SpanKind[kind.upper()],
            {key: value for key, value in attributes.items() if value is not None},
            # An exception's message can quote a customer.
            record_exception=False,
            set_status_on_exception=False,
        ) as span:
            trace_id = trace.format_trace_id(span.get_span_context().trace_id)
            try:
                with structlog.contextvars.bound_contextvars(trace_id=trace_id):
                    yield
            except Exception as error:
                self.annotate({}, None, type(error).__name__)
                raise
            finally:
                logged = structlog.contextvars.get_contextvars()
                self.annotate({key: logged.get(id) for id, key in _IDS.items()}, None, None)

    def annotate(self, attributes: Attributes, name: str | None, error: str | None) -> None:
        span = trace.get_current_span()
        span.set_attributes({key: value for key, value in attributes.items() if value is not None})
        if name:
            span.update_name(name)
        if error:
            span.set_attribute("error.type", error)
            span.set_status(trace.StatusCode.ERROR)

    def traceparent(self) -> str | None:
        headers: dict[str, str] = {}
        _W3C.inject(headers)
        return headers.get("traceparent")

    def close(self) -> None:
        self._provider.shutdown()


def _exporter(name: str) -> SpanExporter:
    if name == "console":
        return ConsoleSpanExporter()
    if name != "otlp":
        raise Misconfigured("OTEL_TRACES_EXPORTER must be otlp, console or none.")
    given = (os.environ.get(f"OTEL_EXPORTER_OTLP_{it}PROTOCOL") for it in ("TRACES_", ""))
    if next(filter(None, given), "http/protobuf") != "http/protobuf":
        raise Misconfigured(
            "OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf, which collectors take on port 4318."
        )
    for variable in ("OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"):
        pairs = filter(str.strip, os.environ.get(variable, "").split(","))
        if not all(map(_HEADER.fullmatch, pairs)):  # the SDK would log the value, secret and all
            raise Misconfigured(f"{variable} must be name=value pairs, with commas between them.")
    return OTLPSpanExporter()
