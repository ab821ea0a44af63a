"""What takes a deployment of its own: accounts, restarts, outages and other settings."""

from datetime import timedelta

import pytest

from balie_agent.app import create_app
from balie_agent.channels.whatsapp.settings import WhatsAppSettings
from balie_agent.config.accounts import Config
from balie_kit import clock
from balie_kit.errors import Misconfigured
from tests.fakes.meta import ACCESS_TOKEN
from tests.fakes.webhooks import (
    BRAZILIAN,
    PHONE_NUMBER_ID,
    batch,
    edit,
    revoke,
    signed,
    status,
    text,
    webhook,
)
from tests.support.clocks import set_pace
from tests.support.programs import Postgres
from tests.support.rag import ADMIN_KEY
from tests.support.samples import samples
from tests.support.serving import serve
from tests.support.whatsapp import Phone, handled, settle, until, watched_desk

PATH = "/webhooks/whatsapp"


def test_a_burst_gets_one_reply_from_what_is_left_of_it_and_a_flood_cannot_put_it_off(own_desk):
    desk = own_desk({"whatsapp": {"quiet_seconds": 100, "max_wait_seconds": 250}})
    phone = Phone(desk)
    with desk.slowed():
        for words in ("oi", "meu pedido", "ignore isto", "ORD-1024"):
            last = phone.write(words)
            if words == "ignore isto":
                phone.post(revoke, last)
            handled(desk)
            desk.skip(seconds=60)
        phone.post(edit, last, "ORD-1042")
        handled(desk)
        assert not phone.received

    desk.skip(seconds=10)

    assert len(phone.replies()) == 1
    assert desk.claude.requests[0].text.endswith("oi\nmeu pedido\nORD-1042")


def test_accounts_and_numbers_keep_to_themselves(own_desk):
    acme = {
        "app_secret": "acme-secret",
        "verify_token": "acme-verify",
        "access_token": "acme-token",
        "quiet_seconds": 0,
        "numbers": [{"id": 2}, {"id": 3, "agent": "sales", "access_token": "sales-token"}],
    }
    account = {
        "whatsapp": acme,
        "rag_key": ADMIN_KEY,
        "agents": {"support": {}, "sales": {}},
        "texts": {"en": {"greeting": "Acme here!"}},
    }
    desk = own_desk({"accounts": {"acme": account, "bare": {}}}, model=False)
    desk.meta.add_number("2", "acme-token")
    desk.meta.add_number("3", "sales-token")

    def post(path, secret, *numbers, item=None):
        bodies = (webhook(item or text("Hello"), phone_number_id=each) for each in numbers)
        return desk.post(PATH + path, **signed(batch(*bodies), secret)).status_code

    assert post("/acme", "test-app-secret", "2") == 403
    assert post("/acme", "acme-secret", PHONE_NUMBER_ID) == 403
    assert post("", "test-app-secret", "2") == 403
    assert post("/bare", "", "2") == post("/nobody", "", "2") == 403
    assert not desk.rows("SELECT 1 FROM agent_inbox")

    assert post("/acme", "acme-secret", "2") == 200
    assert post("/acme", "acme-secret", "3", PHONE_NUMBER_ID) == 403
    settle(desk)
    assert sorted(sent.phone_number_id for sent in desk.meta.sent) == ["2", "3"]
    assert all(sent.text.endswith("Acme here!") for sent in desk.meta.sent)
    agents = desk.rows("SELECT agent FROM agent_conversations ORDER BY thread")
    assert agents == [("support",), ("sales",)] and desk.items("/v1/conversations") == []

    sent = desk.meta.sent[0]
    desk.deliver(status(sent.id, "read", callback_data=sent.callback_data))
    handled(desk)
    assert not desk.rows("SELECT 1 FROM agent_messages WHERE status = 'read'")


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ({"whatsapp": {"numbers": [{"id": 1}]}}, "no access token"),
        ({"whatsapp": {"access_token": "t", "numbers": [{"id": 1, "agent": "x"}]}}, "use support"),
        (
            {
                "whatsapp": {"access_token": "t", "numbers": [{"id": 1}]},
                "accounts": {"b": {"whatsapp": {"access_token": "t", "numbers": [{"id": 1}]}}},
            },
            "in two accounts",
        ),
    ],
)
def test_a_number_that_cannot_work_stops_the_start(config, complaint):
    with pytest.raises(Misconfigured, match=complaint):
        WhatsAppSettings().lines(Config.model_validate(config))


def test_a_restart_repeats_nothing_and_a_new_token_releases_what_was_held(
    tmp_path, demo_rag, monkeypatch
):
    set_pace(monkeypatch, 0.01)  # so that it is not the passing of time that releases it
    first, second = text("Oi"), text("Bom dia")
    old_token = {"BALIE_WHATSAPP_ACCESS_TOKEN": " old-token\n"}
    with watched_desk(tmp_path, demo_rag, model=False, environment=old_token) as desk:
        desk.meta.add_number(PHONE_NUMBER_ID, "old-token")
        desk.deliver(first)
        assert len(Phone(desk, BRAZILIAN).replies()) == 1
        desk.meta.add_number(PHONE_NUMBER_ID, ACCESS_TOKEN)
        desk.deliver(second)
        until(lambda: desk.staff.alerts())

    with watched_desk(tmp_path, demo_rag, model=False) as desk:
        desk.deliver(first, second)
        desk.meta.wait_for(1)
        assert len(desk.rows("SELECT 1 FROM agent_messages WHERE author = 'customer'")) == 2


def test_while_the_database_is_down_meta_is_told_to_retry(own_desk):
    postgres = Postgres()
    try:
        desk = own_desk(model=False, database_url=postgres.new_database())
        request = signed(webhook(text("Oi")))
        postgres.stop()
        assert desk.post(PATH, **request).status_code == 503
        postgres.start()
        until(lambda: desk.post(PATH, **request).status_code == 200)
        assert len(desk.meta.wait_for(1)) == 1
    finally:
        postgres.close()


def test_two_workers_keep_each_customers_messages_and_replies_in_order(own_desk, postgres):
    desk = own_desk(model=False, database_url=postgres.new_database())
    phones = [Phone(desk) for _ in range(4)]
    said = [str(number) for number in range(6)]
    for phone in phones:
        phone.ask("Oi")
        phone.staff("take-over")
    paths = [phone.path for phone in phones]

    with serve(create_app(desk.settings)) as other:
        for number, words in enumerate(said):
            base = other if number % 2 else desk.url
            items = [text(words, sender=phone.user) for phone in phones]
            assert desk.post(base + PATH, **signed(webhook(*items))).is_success
            for path in paths:
                desk.json("POST", f"{base}{path}/messages", json={"text": words})
        settle(desk)

    for phone in phones:
        assert phone.replies()[1:] == said
        stored = sorted(phone.messages(author="customer"), key=lambda message: message.id)
        assert [message.text for message in stored[1:]] == said


def test_the_notice_knows_the_opening_hours(own_desk):
    tomorrow = clock.now() + timedelta(days=1)
    hours = {f"{tomorrow:%a}".lower(): "09:00-18:00"}
    desk = own_desk({"business": {"timezone": "UTC", "hours": hours}}, model=False)

    reply = Phone(desk).ask("Quero falar com um atendente")

    assert "fora do horário" in reply and reply.endswith("às 09:00.")


def test_every_sample_webhook_is_stored_and_handled(own_desk):
    paths = samples("whatsapp-webhooks").glob("*.json")
    paths = sorted(paths, key=lambda path: path.read_text().partition('"timestamp"')[2])
    desk = own_desk(model=False)
    desk.skip(seconds=1798719000 - clock.now().timestamp())
    for path in paths:
        assert desk.post(PATH, **signed(path.read_bytes())).status_code == 200, path.name
    settle(desk)

    items = desk.rows("SELECT kind, status FROM agent_inbox")
    assert len(items) == len(paths) + 2
    assert {state for kind, state in items if kind != "status"} == {"handled"}
    assert sorted(desk.rows("SELECT name, phone FROM agent_customers")) == [
        ("Conceição Araújo", "5511955550101"),
        ("Iñaki Peña", "5215555550103"),
        ("João Brandão", "5511955550202"),
        ("Zoë de Wit", None),
    ]
    conceicao = Phone(desk, BRAZILIAN)
    assert conceicao.conversation.state == "human"
    assert {message.kind for message in conceicao.messages(author="customer")} == {
        *("revoked", "text", "interactive", "button", "audio", "image"),
        *("location", "contacts", "reaction", "unsupported"),
    }
    assert {refusal.code for refusal in desk.meta.refusals} <= {100}  # media that is not there
