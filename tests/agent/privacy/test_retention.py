"""`retention_days` removes what is old, and never what is still open."""

from datetime import timedelta

from sqlalchemy import select, update

from balie_agent import schema
from balie_agent.privacy.retention import Retention
from balie_agent.schema.conversations import Customer
from balie_agent.schema.outreach import Outreach
from balie_kit import clock
from balie_kit.columns import UtcDateTime
from tests.fakes.webhooks import BRAZILIAN, MEXICAN, WABA_ID
from tests.support.databases import on_database
from tests.support.desk import JOAO
from tests.support.people import chat, every_row, places_of
from tests.support.programs import wait_until

TWO_ACCOUNTS = {"retention_days": 30, "accounts": {"other": {}}}


def make_all_older(desk, days):
    long_ago = clock.now() - timedelta(days=days)

    async def move(database):
        async with database.write() as session:
            for table in schema.metadata.tables.values():
                for column in table.c:
                    if isinstance(column.type, UtcDateTime) and column.name != "due_at":
                        dated = update(table).where(column.is_not(None))
                        await session.execute(dated.values({column: long_ago}))

    on_database(desk.database_url, move)


def enforce(desk):
    config = desk.settings.load_config()
    on_database(desk.database_url, lambda database: Retention(database, config).enforce())


def texts(desk):
    rows = every_row(desk.database_url)["agent_messages"]
    return {row.text for row in rows if row.author == "customer"}


def test_old_rows_go_but_open_work_opt_outs_and_the_ledger_stay(open_obedient, database_url):
    desk = open_obedient(TWO_ACCOUNTS, database_url=database_url)
    chat(desk, "ORD-1042 89.90")
    chat(desk, "baja", MEXICAN)
    desk.ask("Moro em Savassi", JOAO)
    desk.ask("ORD-1035 249.00")
    assert desk.ask("Quero falar com um atendente")["handoff"]
    other = desk.key_for("service", "other")
    elsewhere = desk.start("oi", {"id": "1"}, headers=other)
    desk.json("GET", f"/v1/runs/{elsewhere['id']}?wait=30", headers=other)
    everything = texts(desk)

    make_all_older(desk, 29)
    enforce(desk)
    assert texts(desk) == everything

    make_all_older(desk, 31)
    chat(desk, "Voltei hoje")
    enforce(desk)

    assert texts(desk) == {
        "Voltei hoje",
        "ORD-1035 249.00",
        "oi",
    }  # nobody came for the one who waited
    assert places_of(desk.database_url, ["Savassi", "5531985550102"]) == set()
    opted_out = select(Customer.phone, Customer.name).where(Customer.opted_out_at.is_not(None))
    assert desk.sql(opted_out) == [(MEXICAN.phone, None)]
    waiting, done = desk.items("/v1/effects")
    assert waiting["arguments"]["order_number"] == "ORD-1035"
    assert (done["status"], done["arguments"]) == ("done", {"amount": "89.90"})
    sent = len(desk.meta.sent)
    chat(desk, "Hola otra vez", MEXICAN)
    assert len(desk.meta.sent) == sent
    assert "não foi repetido" in desk.ask("ORD-1042 89.90")["final_answer"]


def test_a_scheduled_reminder_keeps_its_conversation_but_not_the_old_messages(
    open_obedient, database_url
):
    config = {"retention_days": 30, "whatsapp": {"business_account_id": WABA_ID}}
    desk = open_obedient(config, database_url=database_url)
    desk.meta.add_template("revisao", "pt_BR", "É hora da sua revisão.")
    chat(desk, "Moro em Savassi")
    reminder = {
        "channel": "whatsapp",
        "customer": {"phone": f"+{BRAZILIAN.phone}"},
        "template": {"name": "revisao", "language": "pt_BR"},
        "send_at": (clock.now() + timedelta(days=180)).isoformat(),
    }
    outreach = desk.json("POST", "/v1/conversations", json=reminder)
    make_all_older(desk, 31)
    desk.sql(update(Outreach).values(send_at=Outreach.due_at))

    enforce(desk)

    assert texts(desk) == set()
    assert desk.json("GET", f"/v1/outreach/{outreach['id']}")["status"] == "scheduled"


def test_a_worker_enforces_it(open_obedient):
    desk = open_obedient()
    desk.ask("Moro em Savassi", JOAO)
    make_all_older(desk, 400)
    enforce(desk)
    assert texts(desk)  # it is off unless set

    open_obedient({"retention_days": 365}, database_url=desk.database_url)

    wait_until(lambda: not every_row(desk.database_url)["agent_customers"])
