"""No page, sweep or message reads more as the history grows.

SQLite's planner has fixed statistics, so it takes the same plans here as after a year, and the
steps of its virtual machine count the work exactly. `make bench ARGS=year` times both databases.
"""

import pytest
import yaml
from sqlalchemy import event
from sqlalchemy.util import await_only

from balie_agent.settings import Settings
from balie_kit import database, engines
from benchmarks.year.seed import seed
from benchmarks.year.tasks import CONFIG, site
from tests.support.rag import ADMIN_KEY

A_DAY = 12  # so the shorter history covers the 30 days that the longest page shows


class Steps:
    """In twenties, on every connection."""

    count = 0

    def add(self):
        self.count += 1

    def watch(self, connection, _record):
        await_only(connection.driver_connection.set_progress_handler(self.add, 20))


@pytest.fixture
def steps(monkeypatch):
    steps = Steps()

    def watched_engine(*arguments, **options):
        engine = engines.sqlite_engine(*arguments, **options)
        event.listen(engine.sync_engine, "connect", steps.watch)
        return engine

    monkeypatch.setattr(database, "sqlite_engine", watched_engine)
    return steps


async def test_ten_times_the_history_costs_less_than_twice_the_work(tmp_path, demo_rag, steps):
    (config := tmp_path / "balie.yaml").write_text(yaml.safe_dump(CONFIG))
    around = {"config": config, "admin_key": ADMIN_KEY, "rag_url": str(demo_rag.base_url)}
    work = {}
    for size in (400, 4000):
        await seed(url := f"sqlite:///{tmp_path}/{size}.db", size, A_DAY)
        # Small pages, as the shorter history could not fill a large one with what is rare.
        async with site(Settings(database_url=url, **around), page_size=2) as balie:
            for name, task in (await balie.tasks()).items():
                await task()  # it may have work to catch up on
                before = steps.count
                await task()
                work.setdefault(name, []).append(steps.count - before)

    assert work["/v1/conversations"][0] > 0
    assert {name: both for name, both in work.items() if both[1] > 2 * both[0] + 5} == {}
