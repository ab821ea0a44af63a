"""`balie eval`: golden questions, agent scenarios, and a sample of real questions to label."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import httpx
import typer
from pydantic import AnyHttpUrl
from rich.console import Console
from typer.core import TyperGroup

from balie_agent.settings import Settings
from balie_cli import demo
from balie_cli.demo.shop import create_shop
from balie_cli.knowledge import Collection as CollectionName
from balie_cli.knowledge import name_value_pairs
from balie_evals.questions.asking import Collection
from balie_evals.questions.evaluation import evaluate
from balie_evals.questions.reading import DEMO_SET, GoldenSet, joined, parse_golden, read_golden
from balie_evals.results.baseline import baseline_json, load_baseline, regressions
from balie_evals.results.models import Report
from balie_evals.results.output import as_html, as_text, save
from balie_evals.sampling import selection, writing
from balie_evals.scenarios.playing import HARNESS_CHECK, play_all
from balie_evals.scenarios.spec import DEMO_SCENARIOS, read_scenarios
from balie_evals.scenarios.stage import Shop, Surroundings
from balie_kit.commands.connection import ServiceError, agent_client, rag_client
from balie_kit.errors import Invalid
from balie_kit.logs import configure_logging
from balie_kit.settings import Environment


class _TestShopSettings(Environment):
    eval_shop_token: str = "test"


class _QuestionsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_named = bool(args) and args[0] in (*self.commands, "--help")
        return super().parse_args(ctx, args if is_named else ["questions", *args])


app = typer.Typer(
    cls=_QuestionsByDefault,
    help="Measure search, answers and the agent on your own data. Default: questions.",
)

Page = Annotated[
    Path | None, typer.Option("--report", help="The HTML report. Default: in the data folder.")
]
Json = Annotated[Path | None, typer.Option("--json", help="Write everything as JSON; - prints it.")]
Baseline = Annotated[Path | None, typer.Option(help="Fail if a figure is worse than in this file.")]
SaveBaseline = Annotated[Path | None, typer.Option(help="Write the figures, for --baseline.")]
Tolerance = Annotated[
    float | None,
    typer.Option(min=0, max=0.5, help="Such as 0.05. Default: two cases, within 0.03 to 0.1."),
]


@dataclass
class _Outputs:
    page: Path
    json: Path | None
    baseline: Path | None
    save_baseline: Path | None
    tolerance: float | None

    def __post_init__(self) -> None:
        # A mistake in these shows before the wait, and before a model is paid.
        self._before = load_baseline(self.baseline) if self.baseline else []

    def deliver(self, report: Report) -> None:
        if self._before:
            report.regressions = regressions(report.sections, self._before, self.tolerance)
        prints_json = self.json == Path("-")
        typer.echo(as_text(report, self._before), err=prints_json)
        if prints_json:
            typer.echo(report.model_dump_json(indent=2))
        elif self.json:
            save(self.json, report.model_dump_json(indent=2))
        save(self.page, as_html(report, self._before))
        typer.echo(f"\nReport: {self.page}", err=prints_json)
        if self.save_baseline:
            if report.failures or any(each.name == HARNESS_CHECK for each in report.sections):
                raise Invalid("No baseline is saved from a run that failed or had a stand-in.")
            save(self.save_baseline, baseline_json(report.sections))
        if report.failures:
            raise typer.Exit(1)


@app.command()
def questions(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Golden sets: .jsonl, .csv or .xlsx. Default: golden* in this folder, else the"
            " questions marked in the console, else the demo's.",
            show_default=False,
        ),
    ] = None,
    collection: CollectionName = "default",
    split: Annotated[
        str | None, typer.Option(help="test, calibrate or all. Default: all but calibrate.")
    ] = None,
    filter: Annotated[
        list[str] | None, typer.Option("--filter", "-f", help="NAME=VALUE that must match.")
    ] = None,
    top_k: Annotated[int, typer.Option(min=1, max=20, help="The agent reads 4 passages.")] = 4,
    answers: Annotated[bool, typer.Option(help="Also ask for answers, which may cost.")] = True,
    judge: Annotated[str | None, typer.Option(help="Default: BALIE_JUDGE_MODEL.")] = None,
    page: Page = None,
    json: Json = None,
    baseline: Baseline = None,
    save_baseline: SaveBaseline = None,
    tolerance: Tolerance = None,
) -> None:
    """Put labelled questions to a collection, and measure search, the gate and the answers."""
    configure_logging("error")
    settings = Settings(judge_model=judge) if judge else Settings()
    page = page or settings.data_dir / "evals" / "questions.html"
    outputs = _Outputs(page, json, baseline, save_baseline, tolerance)
    here = (path for path in Path().glob("golden*") if path.suffix in (".jsonl", ".csv", ".xlsx"))
    given = [read_golden(path) for path in files or sorted(here)]
    with rag_client() as rag:
        asked = Collection(rag, collection, top_k, name_value_pairs("--filter", filter))
        golden = joined(given or [_stored_golden_set(rag, collection)]).only(split)
        with Console(stderr=True).status(f"Asking {len(golden.questions)} questions"):
            report = evaluate(asked, golden, settings, answers=answers)
    outputs.deliver(report)


def _stored_golden_set(rag: httpx.Client, collection: str) -> GoldenSet:
    with agent_client() as agent:
        marked = agent.get("/v1/golden/export", params={"collection": collection}).content
    if marked:
        return parse_golden("the console's golden.jsonl", marked)
    if collection == "default" and _holds_the_demo(rag):
        golden = read_golden(DEMO_SET)
        return GoldenSet("the demo's set", golden.questions, ["The set is model-labelled."])
    raise Invalid(
        "There is no golden set yet. Name a file, or get questions to label: balie eval sample"
    )


def _holds_the_demo(rag: httpx.Client) -> bool:
    with suppress(ServiceError):
        page = rag.get("/v1/collections/default/documents/pt%2Ftrocas-e-devolucoes.md")
        return bool(page.json()["origin"] == "demo")
    return False


@app.command()
def scenarios(
    file: Annotated[
        Path | None,
        typer.Argument(help="Default: scenarios.yaml, else the demo's.", show_default=False),
    ] = None,
    times: Annotated[
        int, typer.Option("--times", "-k", min=1, max=100, help="The k of pass^k.")
    ] = 3,
    only: Annotated[str, typer.Option(help="Play those with this in their name.")] = "",
    shop_url: Annotated[
        str | None, typer.Option(help="A test shop to use for real. Default: the demo shop.")
    ] = None,
    reset_url: Annotated[
        str | None, typer.Option(help="Gets a POST before each repetition, to reset that shop.")
    ] = None,
    live_tool: Annotated[
        list[str] | None, typer.Option(help="Let this tool of yours reach its real system.")
    ] = None,
    max_usd: Annotated[
        float, typer.Option(min=0.01, help="Start no repetition once this is spent.")
    ] = 10,
    page: Page = None,
    json: Json = None,
    baseline: Baseline = None,
    save_baseline: SaveBaseline = None,
    tolerance: Tolerance = None,
) -> None:
    """Play conversations against a copy of your agent, away from your inbox and your shop."""
    configure_logging("error")
    settings = Settings()
    page = page or settings.data_dir / "evals" / "scenarios.html"
    outputs = _Outputs(page, json, baseline, save_baseline, tolerance)
    shop = _test_shop(shop_url, reset_url)
    with rag_client() as rag:
        rag.get("/readyz")
        is_demo = _holds_the_demo(rag)
        rag_url, rag_key = str(rag.base_url), rag.headers["Authorization"].removeprefix("Bearer ")
    file = file or Path("scenarios.yaml")
    if file == Path("scenarios.yaml") and not file.exists() and is_demo:
        file = DEMO_SCENARIOS
    chosen = [each for each in read_scenarios(file) if only.casefold() in each.name.casefold()]
    if not chosen:
        raise Invalid(f"No scenario has `{only}` in its name.")
    demo_config = Path(demo.__file__).with_name("balie.yaml") if is_demo else None
    around = Surroundings(
        settings,
        settings.config_path() or demo_config,
        rag_url,
        rag_key,
        create_shop,
        with_shop=bool(shop or is_demo or settings.shop_url or settings.shop_kind),
        shop=shop,
        live_tools=tuple(live_tool or ()),
    )
    with Console(stderr=True).status("Playing the scenarios"):
        report = asyncio.run(play_all(chosen, around, times=times, max_usd=max_usd))
    failed = sum(bool(each.failures) for each in report.scenarios)
    if failed and not (baseline or save_baseline):
        report.sections[0].faults.append(f"Scenarios that did not pass every time: {failed}.")
    outputs.deliver(report)


def _test_shop(url: str | None, reset_url: str | None) -> Shop | None:
    """It has a token of its own, so that the real shop's is never sent elsewhere."""
    if not url:
        if reset_url:
            raise Invalid("--reset-url needs --shop-url. The demo shop is new every time.")
        return None
    try:
        for address in filter(None, (url, reset_url)):
            AnyHttpUrl(address)
    except ValueError:
        raise Invalid(f"`{address}` is not an address like http://host:port.") from None
    return Shop(url.rstrip("/"), _TestShopSettings().eval_shop_token, reset_url)


@app.command()
def sample(
    file: Annotated[Path, typer.Argument(help=".csv, .xlsx or .jsonl.")] = Path("sample.csv"),
    size: Annotated[int, typer.Option("--size", "-n", min=1, max=1000)] = 100,
    days: Annotated[float, typer.Option(min=0, max=3650, help="How far to look back.")] = 14,
    agent: Annotated[str | None, typer.Option(help="Default: every agent.")] = None,
) -> None:
    """Export recent questions to label: failures first, personal details masked."""
    writing.check_target(file)
    with agent_client() as api, Console(stderr=True).status("Reading the conversations"):
        lines = selection.sample(api, days=days, size=size, agent=agent)
    if not lines:
        raise Invalid(f"No customer asked anything in the last {days:g} days. Try --days.")
    writing.write_sample(file, lines)
    typer.echo(
        f"Questions written to {file}: {len(lines)}. Masking misses some names and places, so"
        " read it before you share it.\nWrite yes or no under `answerable`, and under"
        f" `document_ids` the pages that answer. Then: balie eval {file} --split all"
    )
