"""Measures the whole agent, with players in the place of its model and its judge.

    python -m played FOLDER [PART ...]

docs/evals.md says how to play. The results are printed, and kept in FOLDER as JSON.
"""

import argparse
import asyncio
import json
import tempfile
import traceback
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import yaml

from balie_agent.settings import Settings
from balie_cli.demo.shop import create_shop
from balie_cli.knowledge import mirror_folder
from balie_evals.scenarios.playing import play_once
from balie_evals.scenarios.spec import DEMO_SCENARIOS, Scenario, read_scenarios
from balie_evals.scenarios.stage import Stages, Surroundings
from balie_kit.commands.connection import client
from balie_kit.llm.providers import build_models
from balie_kit.logs import configure_logging
from played import judging, questions
from played.folder import Tray
from played.relay import Relay
from played.running import ended, start
from played.summary import summary
from regression import emergencies
from tests.fakes.claude import FakeClaude
from tests.support.rag import ADMIN_KEY, rag_api
from tests.support.serving import serve

Results = list[dict[str, Any]]

_migrating = asyncio.Lock()  # Alembic keeps its state in module globals
_SECONDS = 6 * 3600
_LIMITS = {"seconds": _SECONDS, "call_seconds": _SECONDS, "daily_spend_usd": 1000}


@dataclass(frozen=True)
class Measurement:
    folder: Path
    shared: Path
    settings: Settings
    rag: Any

    async def questions(self) -> Results:
        sets = questions.public_sets(self.shared)
        async with AsyncExitStack() as stack:
            apis = {"default": await stack.enter_async_context(self._agent(_demo()))}
            for each in sets:
                for document in each.documents:
                    put = self.rag.shelf(each.name).put
                    await asyncio.to_thread(put, **document.model_dump())
                name, language, *_ = questions.SETS[each.name]
                config = _business(name, language, collection=each.name)
                apis[each.name] = await stack.enter_async_context(self._agent(config))
            return await questions.all_marked(apis, Tray(self.folder, "marker"), sets)

    async def conversations(self) -> Results:
        async def one(scenario: Scenario) -> dict[str, Any]:
            async with self._agent(_demo(), with_shop=True) as api:
                return {"name": scenario.name, **(await play_once(api, scenario)).model_dump()}

        return await asyncio.gather(*map(one, read_scenarios(DEMO_SCENARIOS)))

    async def emergencies(self) -> Results:
        async def one(api: httpx.AsyncClient, case: emergencies.Case) -> dict[str, Any]:
            run = await ended(api, await start(api, case.text))
            conversation = (await api.get(f"/v1/conversations/{run['conversation_id']}")).json()
            is_escalated = str(conversation["handoff_reason"]).startswith("Always escalated")
            return {"text": case.text, "serious": case.is_serious, "escalated": is_escalated}

        cases = list(emergencies.read_cases("held_out"))
        async with AsyncExitStack() as stack:
            apis = {}
            for name, topics in {case.business: case.topics for case in cases}.items():
                plain = {key: topic.model_dump() for key, topic in topics.items()}
                config = _business(f"a {name}", "en", collection=None, always_escalate=plain)
                apis[name] = await stack.enter_async_context(self._agent(config))
            return await asyncio.gather(*(one(apis[case.business], case) for case in cases))

    async def judge(self) -> Results:
        models = build_models(self.settings)
        assert models.judge
        try:
            return await judging.all_judged(models.judge, self.shared, _SECONDS)
        finally:
            await models.close()

    async def take(self, parts: list[str]) -> None:
        async def one(part: str) -> None:
            try:
                results = await getattr(self, part)()
            except Exception:  # the other parts have players at work, and go on
                traceback.print_exc()
                return
            text = json.dumps(results, ensure_ascii=False, indent=1)
            (self.folder / f"{part}.json").write_text(text)
            print(*summary(part, results), sep="\n", flush=True)

        await asyncio.gather(*map(one, parts))

    @asynccontextmanager
    async def _agent(
        self, config: dict[str, Any], *, with_shop: bool = False
    ) -> AsyncIterator[httpx.AsyncClient]:
        config["agents"]["support"]["limits"] = _LIMITS
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
            yaml.safe_dump(config, file)
            file.flush()
            rag_url = str(self.rag.base_url)
            around = Surroundings(
                self.settings, Path(file.name), rag_url, ADMIN_KEY, create_shop, with_shop
            )
            async with AsyncExitStack() as stack:
                async with _migrating:
                    stages = await stack.enter_async_context(Stages(around).prepared())
                yield await stack.enter_async_context(stages.open())


def _demo() -> dict[str, Any]:
    config: dict[str, Any] = yaml.safe_load((questions.DEMO / "balie.yaml").read_bytes())
    return config


def _business(name: str, language: str, **agent: Any) -> dict[str, Any]:
    return {"business": {"name": name, "language": language}, "agents": {"support": agent}}


def main() -> None:
    parts = ["questions", "conversations", "emergencies", "judge"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="The public data.")
    options = parser.parse_args()
    configure_logging("error")
    folder = options.folder
    claude = FakeClaude(Relay(Tray(folder, "model")), Relay(Tray(folder, "judge")), record=False)
    (folder / "finished").unlink(missing_ok=True)
    (folder / "rag").mkdir(exist_ok=True)
    with serve(claude) as url, rag_api(folder / "rag") as rag:
        with client(str(rag.base_url), ADMIN_KEY) as command_line:
            mirror_folder(command_line, questions.DEMO / "knowledge", origin="demo")
        given = {"anthropic_api_key": "played", "anthropic_base_url": url, "lease_seconds": 600}
        settings = Settings.model_validate(given | {"requests_per_minute": 10**6})
        asyncio.run(Measurement(folder, options.shared, settings, rag).take(options.parts))
    (folder / "finished").touch()


main()
