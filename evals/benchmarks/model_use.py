"""What the demo asks of the model: calls for a question, and a long run's cost with the cache."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from importlib.resources import files
from statistics import mean, median

import httpx

from balie_contracts.runs import Run
from balie_evals.datasets import SetQuestion
from balie_kit.llm.port import Usage
from balie_kit.llm.prices import PriceList
from benchmarks import brains
from benchmarks.report import Row, figure, note
from benchmarks.rig import Rig, claude_at, require
from tests.fakes.claude import FakeClaude
from tests.support.serving import serve

_CUSTOMER_WITH_ORDERS = {"phone": "+5511955550101"}


def measure(rig: Rig) -> Iterator[Row]:
    if "cost" in rig.rows:
        with _demo(rig, judge="off") as (client, claude):
            yield _cost(client, claude)
    if "faq" in rig.rows:  # with a judge, as by default, since weak passages depend on one
        with _demo(rig, judge="claude-haiku-5-5") as (client, claude):
            yield _calls(client, claude, rig.size(None, 3))


@contextmanager
def _demo(rig: Rig, judge: str) -> Iterator[tuple[httpx.Client, FakeClaude]]:
    claude = FakeClaude()
    with (
        serve(claude) as url,
        rig.install({}, BALIE_JUDGE_MODEL=judge, **claude_at(url)) as balie,
        balie.start("up", "--demo", "--rag-port", "0") as api,
        balie.client(api) as client,
    ):
        yield client, claude


def _ask(client: httpx.Client, claude: FakeClaude, text: str, customer: dict[str, str]) -> Run:
    claude.requests.clear()
    id = client.post("/v1/runs", json={"input": text, "customer": customer}).json()["id"]
    run = Run.model_validate_json(client.get(f"/v1/runs/{id}", params={"wait": 60}).content)
    problems = claude.refusals + claude.brain_errors
    require(run.ended_at and not problems, f"A run went wrong: {problems or run}")
    return run


def _calls(client: httpx.Client, claude: FakeClaude, limit: int | None) -> Row:
    claude.brain = brains.answer_from_pages
    lines = (files("balie_evals") / "golden/demo.jsonl").read_bytes().splitlines()
    questions = [each for each in map(SetQuestion.model_validate_json, lines) if each.answerable]
    calls, endings = [], Counter[str]()
    for number, question in enumerate(questions[:limit]):
        run = _ask(client, claude, question.question, {"id": f"reader-{number}"})
        calls.append(len(claude.requests))
        endings[f"{run.outcome} after {calls[-1]}"] += 1
    note(f"  outcomes and calls: {dict(endings)}")
    return Row(
        f"Model calls for a FAQ message, median of {len(calls)}",
        f"{median(calls):g}, mean {figure(mean(calls))}",
        "2 (a plain tool loop, by construction)",
        f"{figure(median(calls) / 2)}×",
        "1",
        f"{min(calls)} to {max(calls)} calls",
        median(calls) == 1,
    )


def _cost(client: httpx.Client, claude: FakeClaude) -> Row:
    claude.brain = brains.go_through_orders
    run = _ask(client, claude, "Pode conferir todos os meus pedidos?", _CUSTOMER_WITH_ORDERS)
    ending = (run.outcome, len(claude.requests))
    require(ending == ("answered", brains.LONG_RUN_TURNS), f"The long run ended as {run}.")
    prices, cached, uncached = PriceList(), Decimal(0), Decimal(0)
    for request in claude.requests:
        require(prices.knows(request.model), f"No price is published for {request.model}.")
        usage = Usage(
            request.usage["input_tokens"],
            output := request.usage["output_tokens"],
            request.usage["cache_creation_input_tokens"],
            request.usage["cache_read_input_tokens"],
        )
        cached += prices.cost(request.model, usage)
        uncached += prices.cost(request.model, Usage(usage.total - output, output))
    note(f"  {run.tokens_used:,} tokens; the run itself recorded ${run.cost_usd:.4f}")
    return Row(
        f"Cost of a {brains.LONG_RUN_TURNS}-turn run, simulated",
        f"${cached:.4f}",
        f"${uncached:.4f} (uncached)",
        f"{figure(float(cached / uncached))}×",
        "≤ 0.35×",
        met=cached / uncached <= 0.35,
    )
