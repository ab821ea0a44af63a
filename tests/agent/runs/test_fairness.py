"""Which waiting runs start next."""

import asyncio
from datetime import UTC, datetime, timedelta

from balie_agent.config.accounts import Config
from balie_agent.runs.fairness import Ticket, choose
from balie_agent.runs.queue import RunQueue
from balie_kit.database import Database
from balie_migrations import migrate
from tests.fakes.brains import say
from tests.fakes.webhooks import text
from tests.support.programs import wait_until

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def runs(name, count, account="a", principal="service", owner=None, waited=0):
    due = NOW - timedelta(seconds=waited)
    ids = (f"{name}{number}" for number in range(count))
    return [Ticket(id, account, principal, owner or id, due) for id in ids]


def test_the_account_with_the_fewest_runs_goes_first():
    pending = runs("batch", 9, waited=600) + runs("other", 2, account="b")
    assert choose(runs("busy", 3), pending, 3, 5, NOW)[0] == ["other0", "other1", "batch0"]


def test_accounts_share_evenly_however_many_lanes_they_use():
    pending = runs("rest", 4) + runs("chat", 4, principal="customer") + runs("b", 4, account="b")
    chosen, _ = choose([], pending, 8, 5, NOW)
    assert sorted(id[:-1] for id in chosen) == ["b"] * 4 + ["chat"] * 2 + ["rest"] * 2


def test_a_place_that_nobody_else_wants_is_used():
    assert len(choose(runs("busy", 40), runs("batch", 20), 10, 5, NOW)[0]) == 10


def test_one_customer_gets_no_more_than_their_share():
    pending = runs("more", 3, owner="x", waited=9) + runs("other", 1)
    assert choose(runs("busy", 4, owner="x"), pending, 9, 5, NOW) == (["more0", "other0"], NOW)


def test_a_run_that_is_not_due_says_when_to_look_again():
    assert choose([], runs("later", 1, waited=-2), 9, 5, NOW) == ([], NOW + timedelta(seconds=2))


async def test_hundreds_of_accounts_fit_in_one_query(database_url):
    config = Config(accounts={f"shop{number}": {} for number in range(130)})
    database = Database(database_url)
    await migrate(database, "agent")
    assert not (await RunQueue(database, config, None, None, 30).claim(5)).jobs
    await database.close()


def test_a_batch_holds_up_neither_chat_nor_another_account(open_desk, database_url):
    config = {"concurrency": {"total": 3}, "accounts": {"other": {"agents": {"support": {}}}}}
    desk = open_desk(config, database_url=database_url, judge_model="off")
    let_through = 0

    async def brain(request):
        place = desk.claude.requests.index(request)
        while place >= let_through:
            await asyncio.sleep(0.02)
        return say("Olá!")

    desk.claude.brain = brain
    for number in range(9):
        desk.start("oi", {"id": str(number)})
    wait_until(lambda: len(desk.claude.requests) == 3)
    desk.deliver(text("bom dia"))
    desk.start("olá", headers=desk.key_for("service", "other"))
    wait_until(lambda: len(desk.items("/v1/runs")) == 10)
    let_through = 2
    wait_until(lambda: len(desk.claude.requests) == 5)
    assert {each.texts[-1] for each in desk.claude.requests[3:]} == {"olá", "bom dia"}
    let_through = 99
    desk.wait_until_idle()
