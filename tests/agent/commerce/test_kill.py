"""Balie is killed as each shop takes a refund. Nobody is paid twice, and no person has to look."""

import asyncio
import json
import threading
from contextlib import ExitStack

import pytest
import yaml

from balie_migrations import migrate
from tests.fakes.claude import FakeClaude
from tests.fakes.shops import SHOPS
from tests.support.databases import on_database
from tests.support.desk import Desk
from tests.support.market import account_of, does_as_told
from tests.support.processes import Shell
from tests.support.programs import free_port, wait_until
from tests.support.rag import ADMIN_KEY
from tests.support.serving import serve

PHONE = "+5511985550101"


@pytest.mark.system
def test_a_kill_as_the_shop_takes_the_refund(tmp_path):
    shops = {kind: Shop() for kind, Shop in SHOPS.items() if Shop.can_refund}
    sales = {kind: shop.sell(phone=PHONE) for kind, shop in shops.items()}
    killed = threading.Event()

    async def answer_too_late(sale):
        await asyncio.to_thread(killed.wait, 120)

    with ExitStack() as stack:
        stack.callback(killed.set)
        accounts = {}
        for kind, shop in shops.items():
            shop.after_refund = answer_too_late
            accounts[kind] = account_of(shop, stack.enter_context(serve(shop)))
        (tmp_path / "balie.yaml").write_text(yaml.safe_dump({"accounts": accounts}))
        database_url, port = f"sqlite:///{tmp_path}/agent.db", free_port()
        on_database(database_url, lambda database: migrate(database, "agent"))
        claude_url = stack.enter_context(serve(FakeClaude(does_as_told)))
        shell = Shell(
            tmp_path,
            ANTHROPIC_API_KEY="test-key",
            ANTHROPIC_BASE_URL=claude_url,
            BALIE_ADMIN_KEY=ADMIN_KEY,
            BALIE_DATABASE_URL=database_url,
            BALIE_LEASE_SECONDS="2",
            BALIE_RAG_URL=claude_url,  # no agent here has a collection
        )
        desk = stack.enter_context(Desk(f"http://127.0.0.1:{port}", database_url))
        keys = {kind: desk.key_for("admin", kind) for kind in shops}

        def ask_for_refund(kind):
            number = shops[kind].number_of(sales[kind])
            asked = {"tool": "issue_refund", "order_number": number, "amount": 80, "reason": "Torn"}
            return desk.start(json.dumps(asked), {"phone": PHONE}, headers=keys[kind])

        # Leaving `start` by an exception ends the process with SIGKILL.
        with pytest.raises(InterruptedError), shell.start("serve", "agent", port=port):
            runs = list(map(ask_for_refund, shops))
            wait_until(lambda: all(sale.refunds for sale in sales.values()), what="the refunds")
            raise InterruptedError
        killed.set()
        assert desk.sql("SELECT status FROM agent_effects") == [("sending",)] * len(shops)
        desk.sql("UPDATE agent_effects SET due_at = created_at")  # in place of waiting for it

        with shell.start("serve", "agent", port=port):
            for run in runs:
                wait_until(lambda run=run: "Done: refund" in " ".join(desk.said(run)))
            for again in list(map(ask_for_refund, shops)):
                wait_until(lambda run=again: "Already done" in " ".join(desk.said(run)))
        assert [(sale.asked, sale.paid_back) for sale in sales.values()] == [(1, ["80.00"])] * 3
        assert set(desk.sql("SELECT state FROM agent_conversations")) == {("bot",)}
