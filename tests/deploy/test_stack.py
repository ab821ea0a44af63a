"""The production stack: two agent APIs, two workers, the RAG API, PostgreSQL, Redis and Qdrant."""

import asyncio
import json
import re
import shutil
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from balie_cli.init import init
from balie_cli.main import COMMANDS
from tests.deploy.environments import REPOSITORY
from tests.deploy.queries import grouping_labels, panel_queries, rules, selectors
from tests.deploy.stack import Stack
from tests.fakes.brains import call, cite, fail, say, stop
from tests.fakes.claude import FakeClaude
from tests.fakes.meta import FakeMeta
from tests.fakes.webhooks import signed, stranger, text, webhook
from tests.support.desk import CONCEICAO, DEMO, RETURNS, Desk
from tests.support.programs import wait_until
from tests.support.rag import qdrant_server
from tests.support.serving import serve
from tests.support.shop import TOKEN, WatchedShop

SEARCH = "quero o prazo de devolução da cafeteira Zebulon"
SLOW = "demore um pouco"
SCRIPTS = {
    SEARCH: call("search_knowledge", query=f"{RETURNS} Zebulon"),
    "invente": call("no_such_tool"),
    "reembolse": call("issue_refund", order_number="ORD-1042", amount="10.00", reason="Zebulon"),
    "recuse": stop("refusal"),
    "quebre": fail(400),
}
may_answer = threading.Event()


async def brain(request):
    if SLOW in request.texts:
        while not may_answer.is_set():
            await asyncio.sleep(0.02)
    elif not request.tool_results and (known := SCRIPTS.keys() & set(request.texts)):
        return SCRIPTS[known.pop()]
    return cite(request.passages[0], "Você tem 30 dias.") if request.passages else say("Certo.")


@pytest.fixture(scope="module")
def stack(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("stack")
    business, claude, meta = folder / "business", FakeClaude(brain), FakeMeta()
    init(business)
    shutil.copy(DEMO / "knowledge/pt/trocas-e-devolucoes.md", business / "knowledge")
    with ExitStack() as running:
        qdrant_url, qdrant_key = running.enter_context(qdrant_server())
        variables = {
            **meta.environment(running.enter_context(serve(meta))),
            "ANTHROPIC_API_KEY": "sk-ant-of-this-test",
            "ANTHROPIC_BASE_URL": running.enter_context(serve(claude)),
            "BALIE_SHOP_URL": running.enter_context(serve(WatchedShop())),
            "BALIE_SHOP_TOKEN": TOKEN,
            "QDRANT_API_KEY": qdrant_key or "unchecked",
            "BALIE_LOG_LEVEL": "debug",
        }
        with (business / ".env").open("a") as file:
            file.writelines(f"{name}={value}\n" for name, value in variables.items())
        addresses = {
            "postgres:5432/balie": postgres.new_database().partition("@")[2],
            "http://qdrant:6333": qdrant_url,
        }
        stack = running.enter_context(Stack(folder, business, addresses))
        stack.claude, stack.meta = claude, meta
        stack.up()
        stack.prometheus = stack.start_prometheus()
        rag = {"BALIE_RAG_URL": stack.processes["rag"][0].url}
        stack.run("rag", "balie", "ingest", "/business/knowledge", **rag)
        yield stack
    assert not claude.refusals + claude.brain_errors


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@contextmanager
def desk_at(stack, server):
    with Desk(server.url, stack.environment("agent")["BALIE_DATABASE_URL"]) as desk:
        desk.headers.update(bearer(stack.variables["BALIE_ADMIN_KEY"]))
        yield desk


@pytest.fixture(scope="module")
def desks(stack):
    first, second = stack.agents
    with desk_at(stack, first) as one, desk_at(stack, second) as other:
        yield one, other


@pytest.fixture(scope="module")
def runs(stack, desks):
    """A little of everything, started on one agent API and read from the other."""
    one, other = desks
    body = webhook(text(RETURNS, sender=stranger(1)))
    for desk in desks:  # as when Meta delivers twice
        assert desk.post("/webhooks/whatsapp", **signed(body)).status_code == 200
    started = {
        words: one.start(words, headers={"X-Request-Id": f"request-{number}"})
        for number, words in enumerate(SCRIPTS)
    }
    stack.meta.wait_for(1, to=stranger(1), timeout=90)
    return {words: other.ended(run) for words, run in started.items()}


def test_customers_are_answered_once_from_the_documents(stack, runs):
    [reply] = stack.meta.sent_to(stranger(1))
    assert "30 dias" in reply.text
    assert runs[SEARCH]["sources"][0]["title"] == "Trocas e devoluções"
    assert len(stack.processes["worker"]) == 2
    assert "redis_unavailable" not in "".join(each.log.read_text() for each in stack.agents)


def test_the_agent_holds_only_a_support_key_to_the_rag_api(stack, desks):
    admin_key, url = stack.variables["RAG_ADMIN_KEY"], stack.processes["rag"][0].url
    for name in ("agent", "worker"):
        assert admin_key not in stack.environment(name).values()
    for name in ("BALIE_ADMIN_KEY", "BALIE_WHATSAPP_ACCESS_TOKEN", "BALIE_SHOP_TOKEN"):
        assert stack.variables[name] not in stack.environment("rag").values()

    def status(key):
        return httpx.post(f"{url}/v1/collections/default/reindex", headers=bearer(key)).status_code

    support_key = stack.environment("agent")["BALIE_RAG_KEY"]
    assert (status(support_key), status(stack.variables["BALIE_ADMIN_KEY"])) == (403, 401)
    assert desks[0].get("/v1/agents", headers=bearer(support_key)).status_code == 401
    page = {"title": "Horário", "text": "Abrimos às nove."}
    desks[0].json("PUT", "/v1/knowledge/default/document?id=hours", json=page)


def test_the_proxy_shows_the_console_and_the_api_and_nothing_else(stack):
    docs = ("/docs", "/docs/files/swagger-ui.css", "/openapi.json")
    with desk_at(stack, stack.start_caddy()) as public:
        for path in ("/console", "/console/js/main.js", "/v1/agents", "/healthz", *docs):
            assert public.get(path).status_code == 200, path
        private = ["/metrics", "/metrics/", "/METRICS", "/%6Detrics", "/v1/%2E%2E/metrics"]
        for path in (*private, "/readyz", "/v1/collections"):
            assert public.get(path).status_code == 404, path
        assert public.post("/webhooks/whatsapp", **signed(webhook())).status_code == 200


def test_one_run_can_be_followed_through_every_log(stack, runs):
    run, servers = (
        runs[SEARCH],
        [*stack.agents, *stack.processes["worker"], *stack.processes["rag"]],
    )

    def lines():
        logs = [server.log.read_text().split("\n")[:-1] for server in servers]
        assert [line for log in logs for line in log if not line.startswith("{")] == []
        return [json.loads(line) for log in logs for line in log]

    def of_run(service, event):
        wanted = {"run_id": run["id"], "service": service, "event": event}.items()
        return [line for line in lines() if wanted <= line.items()]

    [ended] = wait_until(lambda: of_run("worker", "run_ended"))
    [created], [tool] = of_run("agent", "run_created"), of_run("worker", "tool_call")
    search = of_run("rag", "request")[-1]
    assert created["request_id"] == "request-0"
    assert (tool["tool"], tool["result"]) == ("search_knowledge", "ok")
    assert search["route"].endswith("/search")
    for line in (created, tool, search, ended):
        assert line["conversation_id"] == run["conversation_id"]

    secrets = [v for k, v in stack.variables.items() if re.search("KEY|TOKEN|SECRET|PASSWORD", k)]
    personal = ["Zebulon", "devolver", "30 dias", CONCEICAO["phone"][1:], stranger(1).phone]
    logged = json.dumps(lines(), ensure_ascii=False)
    assert len(secrets) >= 12
    assert [each for each in [*secrets, *personal] if each in logged] == []


def query(stack, expression):
    answer = stack.prometheus.post("/api/v1/query", data={"query": expression}).json()
    assert answer["status"] == "success", (expression, answer)
    return answer["data"]["result"]


def labels_in(series):
    return {name for each in series for name in each["metric"]}


@pytest.fixture(scope="module")
def scraped(stack, runs):
    """Prometheus has read every process twice since the runs ended, as `rate` needs."""
    now = wait_until(lambda: query(stack, "max(timestamp(up))"))[0]["value"][1]
    wait_until(lambda: len(query(stack, f"timestamp(up) > {now} + 3")) == 5, what="five targets")


def test_every_metric_and_label_in_the_rules_and_the_dashboard_exists(stack, scraped):
    assert len(query(stack, "up == 1")) == 5
    expressions = [rule["expr"] for rule in rules()] + [each for each, _ in panel_queries()]
    for expression in expressions:
        query(stack, expression)
        for selector in selectors(expression):
            # Nothing here may cause a 5xx, so another status stands in.
            series = query(stack, selector.replace('"5.."', '"2.."'))
            assert series, f"no series for {selector}"
            named = set(re.findall(r"(\w+)[=!]", selector)) | grouping_labels(expression)
            assert named - {"le"} <= labels_in(series), expression
    assert len(set().union(*map(selectors, expressions))) > 35


def test_every_panel_has_data_with_the_labels_of_its_legend(stack, scraped):
    recorded = {rule["record"] for rule in rules() if "record" in rule}
    for expression, legend in panel_queries():
        if expression.split("{")[0] not in recorded:  # drift needs a week; see rule_tests/
            series = query(stack, expression)
            assert series, expression
            assert legend <= labels_in(series), expression


def test_the_manual_lists_every_metric(stack):
    manual = (REPOSITORY / "docs/monitoring.md").read_text()
    served = {
        family.name + ("_total" if family.type == "counter" else "")
        for name in ("worker", "rag")
        for family in text_string_to_metric_families(
            httpx.get(f"{stack.processes[name][0].url}/metrics").text
        )
        if family.name.startswith("balie_") and not family.name.endswith("_created")
    }
    assert served == set(re.findall(r"^\| `(balie_\w+)`", manual, re.MULTILINE))


def test_keys_are_made_in_the_agents_image_for_both_services(stack, desks):
    key = stack.run("agent", "balie", "keys", "create", "website").stdout.strip()
    assert desks[1].start("oi", headers=bearer(key))["status"] == "pending"
    url = f"{stack.processes['rag'][0].url}/v1/collections/default/search"
    assert httpx.post(url, json={"query": RETURNS}, headers=bearer(key)).json()["answerable"]


def test_the_other_commands_load_in_the_agents_image(stack):
    names = ("backup", "chat", "customers", "doctor", "init", "staff", "tools")
    modules = {f"balie_cli.{COMMANDS[name][0].partition(':')[0]}" for name in names}
    stack.run("agent", "python", "-c", f"import {', '.join(modules)}")
    assert (
        "onnxruntime"
        in stack.run("agent", "python", "-c", "import onnxruntime", check=False).stderr
    )


def test_sigterm_lets_work_finish_and_loses_nothing(stack, desks):
    """It stops the workers, so what needs them comes before it."""
    one, other = desks
    workers = stack.processes["worker"]

    def slow_calls():
        return sum(SLOW in request.texts for request in stack.claude.requests)

    under_way = [desk.start(SLOW) for desk in desks]
    wait_until(lambda: slow_calls() == 2)
    stack.terminate(workers)
    assert any(worker.poll() is None for worker in workers)
    may_answer.set()
    assert [worker.wait(45) for worker in workers] == [0, 0]
    assert [one.ended(run)["status"] for run in under_way] == ["completed", "completed"]
    assert one.sql("SELECT max(fence) FROM agent_runs") == [(1,)]  # none was taken over

    waiting = one.start(RETURNS)
    stack.terminate(stack.agents[:1])
    assert stack.agents[0].wait(45) == 0
    assert other.json("GET", f"/v1/runs/{waiting['id']}")["status"] == "pending"
    assert list(stack.home.iterdir()) == []


def test_a_new_rag_key_replaces_the_old_one(stack):
    url, old = stack.processes["rag"][0].url, stack.variables["RAG_SUPPORT_KEY"]
    stack.run("rag-key")  # as on every `docker compose up`
    stack.run("rag-key", BALIE_RAG_KEY="a-new-key")
    answers = [httpx.get(f"{url}/v1/collections", headers=bearer(k)) for k in (old, "a-new-key")]
    assert [answer.status_code for answer in answers] == [401, 200]
    assert "was revoked" in stack.run("rag-key", check=False).stderr
