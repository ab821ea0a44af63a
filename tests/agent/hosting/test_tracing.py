"""Traces as a collector receives them, over OTLP."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from balie_kit import tracing
from balie_kit.errors import Misconfigured
from tests.fakes.brains import call, cite_first_passage, say, script
from tests.fakes.webhooks import BRAZILIAN, text
from tests.support.desk import RETURNS
from tests.support.programs import wait_until
from tests.support.serving import serve


class Collector:
    def __init__(self):
        self.spans, self.bytes = [], b""

    async def receive(self, request):
        self.bytes += (body := await request.body())
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.spans += [
                SimpleNamespace(
                    name=span.name,
                    trace=span.trace_id.hex(),
                    id=span.span_id,
                    parent=span.parent_span_id,
                    attributes={
                        each.key: getattr(each.value, each.value.WhichOneof("value"))
                        for each in span.attributes
                    },
                )
                for scope in resource.scope_spans
                for span in scope.spans
            ]
        return Response()

    def named(self, start):
        found = wait_until(
            lambda: [it for it in self.spans if it.name.startswith(start)], what=start
        )
        return found[0]

    def path_to(self, start):
        """The names from the root of its trace down to that span, once all have ended."""
        span, names = self.named(start), []
        while span.parent:
            names.insert(0, span.name)
            span = wait_until(lambda span=span: [it for it in self.spans if it.id == span.parent])[
                0
            ]
        return [span.name, *names]


@pytest.fixture
def collector(monkeypatch, demo_rag):
    collector = Collector()
    with serve(Starlette(routes=[Route("/v1/traces", collector.receive, methods=["POST"])])) as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "20")
        with tracing.exporting("balie-test"):
            yield collector


def test_one_trace_runs_from_the_webhook_to_the_reply_and_holds_no_words(collector, open_desk):
    desk = open_desk()

    def brain(request):
        if not request.tool_results:
            return call("lookup_order", order_number="ORD-1042")
        return cite_first_passage(request)

    desk.claude.brain = brain
    desk.deliver(text(RETURNS, sender=BRAZILIAN))
    desk.meta.wait_for(1, to=BRAZILIAN)
    desk.get("/webhooks/whatsapp", params={"hub.verify_token": "do-not-keep"})
    collector.named("GET /webhooks")

    run = ["POST /webhooks/whatsapp", "process inbox", "process runs", "invoke_agent support"]
    assert collector.path_to("process outbox") == [*run, "process outbox"]
    assert collector.path_to("chat claude-sonnet")[:-1] == run
    assert collector.path_to("execute_tool") == [*run, "execute_tool lookup_order"]
    assert collector.path_to("POST /v1/collections")[:4] == run  # the RAG API's own span
    chat = collector.named("chat claude-sonnet").attributes
    assert (chat["gen_ai.provider.name"], chat["gen_ai.usage.input_tokens"] > 0) == (
        "anthropic",
        True,
    )
    assert chat["gen_ai.conversation.id"] == desk.items("/v1/conversations")[0]["id"]
    for private in ("devolver", "ORD-1042", BRAZILIAN.phone, "do-not-keep"):
        assert private.encode() not in collector.bytes


def test_a_callers_trace_goes_on_and_content_can_be_asked_for(collector, open_desk, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    desk, theirs = open_desk(), "0af7651916cd43dd8448eb211c80319c"
    desk.claude.brain = script(call("lookup_order", order_number="ORD-9"), say("Qual pedido?"))
    desk.ask("Cadê meu pedido?", headers={"traceparent": f"00-{theirs}-b7ad6b7169203331-01"})
    chat = collector.named("chat claude-sonnet")
    assert chat.trace == theirs
    assert "Cadê meu pedido?" in chat.attributes["gen_ai.input.messages"]
    assert "ORD-9" in chat.attributes["gen_ai.output.messages"]
    assert collector.named("execute_tool").attributes["balie.tool.result"] == "refused"


def test_the_sdk_is_not_even_imported_unless_an_exporter_is_set(tmp_path):
    (tmp_path / ".env").write_text("OTEL_SERVICE_NAME=desk\n")
    program = """import sys, balie_agent.app; from balie_kit import tracing
for line in ("", "OTEL_TRACES_EXPORTER=console"):
    open(".env", "a").write(line)
    with tracing.exporting("balie"), tracing.span("one"):
        print("opentelemetry.sdk" in sys.modules, flush=True)"""
    command = [sys.executable, "-c", program]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert printed.startswith("False\nTrue\n")
    assert '"service.name": "desk"' in printed


def test_a_protocol_that_it_does_not_speak_is_named(monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "otlp")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    with pytest.raises(Misconfigured, match="4318"), tracing.exporting("balie"):
        pass


@pytest.mark.parametrize("headers", ["Authorization: Bearer s3cret", 'key="s3cret"'])
def test_malformed_headers_are_refused_without_their_secret(monkeypatch, caplog, headers):
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "otlp")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", headers)
    with pytest.raises(Misconfigured, match="name=value") as error, tracing.exporting("balie"):
        pass
    assert "s3cret" not in f"{error.value} {caplog.text}"
