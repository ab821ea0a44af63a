"""Both services through PgBouncer, and the agent API through a failover."""

import pytest

from balie_cli.databases import opened
from balie_kit.settings import CommonSettings
from tests.fakes.brains import cite_first_passage
from tests.fakes.webhooks import BRAZILIAN, signed, status, text, webhook
from tests.support.desk import RETURNS, desk
from tests.support.network import SilentProxy, pgbouncer
from tests.support.people import obedient
from tests.support.programs import wait_until
from tests.support.rag import rag_api, with_pgvector


def test_both_services_work_through_pgbouncer(postgres, tmp_path, monkeypatch):
    with (
        pgbouncer(with_pgvector(postgres)) as url,
        rag_api(tmp_path, database_url=url, index="pgvector") as rag,
        desk(tmp_path, rag, monkeypatch, database_url=url) as agent,
    ):
        rag.shelf("default").put("trocas", "Você pode devolver um produto em até 30 dias.")
        assert rag.shelf("default").found(RETURNS) == ["trocas"]
        agent.claude.brain = cite_first_passage
        agent.deliver(text(RETURNS, sender=BRAZILIAN))
        assert "30 dias" in wait_until(lambda: agent.meta.sent_to(BRAZILIAN))[0].text
        agent.claude.brain = obedient
        agent.ask("ORD-1042 10.00")
        assert agent.shop.paid == [("ORD-1042", "10.00")]


async def test_the_check_before_a_start_does_not_wait_for_a_silent_database(postgres):
    with SilentProxy(postgres.new_database()) as proxy:
        settings = CommonSettings(database_url=proxy.url, database_timeout_seconds=2)
        async with opened(settings, "agent") as database:
            proxy.fail_over()
            with pytest.raises(ConnectionError, match="did not answer in time"):
                await database.ping()


def test_a_webhook_is_taken_and_answered_after_a_failover(postgres, open_desk):
    with SilentProxy(postgres.new_database()) as proxy:
        agent = open_desk(database_url=proxy.url, database_timeout_seconds=2, lease_seconds=3)
        agent.ask("oi")
        agent.deliver(status("wamid.unknown", "read"))  # opens the webhooks' own connection
        proxy.fail_over()
        message = signed(webhook(text("oi", sender=BRAZILIAN)))
        statuses = [agent.post("/webhooks/whatsapp", **message).status_code for _ in range(2)]
        assert statuses in ([503, 200], [200, 200])  # a worker may have met the silence first
        assert agent.get("/readyz").status_code == 200
        assert len(wait_until(lambda: agent.meta.sent_to(BRAZILIAN))) == 1
