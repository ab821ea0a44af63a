"""What holds on every channel."""

import io
import json
import re
from contextlib import ExitStack
from functools import reduce
from pathlib import Path
from zipfile import ZipFile

import pytest

import balie_agent
from balie_agent.config.texts import TEXTS
from tests.agent.channels.drivers import DRIVERS
from tests.fakes.brains import call, cite_first_passage, say, script
from tests.support.desk import RETURNS, merged
from tests.support.people import places_of
from tests.support.whatsapp import settle, until, watched_desk

SOURCE = Path(balie_agent.__file__).parent
CORE = "agent runs outbox outreach staff privacy schema handoffs conversations effects console"
PDF = b"%PDF-1.4 nota fiscal"


@pytest.fixture(scope="module")
def desk(tmp_path_factory, demo_rag):
    with ExitStack() as stack:
        parts = [driver.set_up(stack) for driver in DRIVERS.values()]
        config = reduce(merged, parts, {"attachment_quota_mb": 0.01})
        yield stack.enter_context(watched_desk(tmp_path_factory.mktemp("desk"), demo_rag, config))


@pytest.fixture(params=DRIVERS)
def customer(request, desk):
    desk.claude.brain = cite_first_passage
    desk.staff.requests.clear()
    driver = DRIVERS[request.param](desk)
    driver.channel = request.param
    return driver


def path(customer):
    return f"/v1/conversations/{customer.conversation_id}"


def staff(customer, action, **body):
    return customer.desk.json("POST", f"{path(customer)}/{action}", json=body)


def events(desk, type):
    settle(desk)
    return [each["data"] for each in desk.staff.bodies("/events") if each["type"] == type]


def test_every_channel_has_a_driver():
    assert set(DRIVERS) == {each.parent.name for each in SOURCE.glob("channels/*/channel.py")}


def test_the_core_names_no_channel():
    """In code, that is: a string that is a channel's name or path, or a name made from it."""
    names = "|".join(DRIVERS)
    proper = "|".join(set(DRIVERS) - {"rest"})
    naming = re.compile(rf"""["'/]({names})["'/]|[._]({proper})\b|\b({proper})_""", re.IGNORECASE)
    files = [f for folder in CORE.split() for f in (SOURCE / folder).rglob("*") if f.is_file()]
    files += SOURCE.glob("channels/*.py")

    code = [each for each in files if each.suffix in (".py", ".js")]
    assert len(code) > 100
    assert [str(each) for each in code if naming.search(each.read_text())] == []


def test_a_message_that_comes_twice_is_stored_answered_and_announced_once(desk, customer):
    again = customer.write(RETURNS)
    again()

    [reply] = customer.heard()
    assert "30 dias" in reply
    conversation = desk.json("GET", path(customer))
    assert (conversation["channel"], conversation["state"]) == (customer.channel, "bot")
    [received] = events(desk, "message.received")
    assert (received["text"], received["channel"]) == (RETURNS, customer.channel)
    assert received["customer"] == conversation["customer"] and received["run_id"]


def test_after_a_takeover_only_staff_speak_and_the_bot_catches_up_later(desk, customer):
    customer.write("Oi")
    [greeting] = customer.heard()
    staff(customer, "take-over")
    staff(customer, "messages", text="Aqui é a Ana.")
    staff(customer, "notes", text="Cliente antiga")
    customer.write(RETURNS)

    assert customer.heard() == [greeting, "Aqui é a Ana."]
    assert [each["text"] for each in events(desk, "message.received")] == ["Oi", RETURNS]

    staff(customer, "hand-back")
    [answer] = customer.heard()[2:]
    assert "30 dias" in answer


def test_a_handoff_tells_integrators_everything_and_a_notification_nothing(desk, customer):
    reason = "Her card 4111 1111 1111 1111 was charged twice."
    desk.claude.brain = script(call("handoff_to_human", reason=reason), say(""))
    customer.write("Cobraram duas vezes no meu cartão")

    assert len(customer.heard()) == 1
    conversation = desk.json("GET", path(customer))
    assert conversation["state"] == "waiting"
    [handoff] = events(desk, "handoff")
    assert reason in handoff["reason"] and handoff["customer"] == conversation["customer"]
    assert handoff["summary"] == "Customer: Cobraram duas vezes no meu cartão"
    assert desk.staff.notices() == ["A customer is waiting for a person."]


def test_a_customer_is_told_of_a_pause_and_answered_after_it(desk, customer):
    desk.json("POST", "/v1/agents/support/pause")
    customer.write(RETURNS)
    heard, state = customer.heard(), desk.json("GET", path(customer))["state"]
    desk.json("POST", "/v1/agents/support/resume")

    assert len(heard) == 1 and heard[0].endswith(TEXTS["handoff"]["pt"])
    assert state == "waiting"
    until(lambda: not desk.rows("SELECT 1 FROM agent_conversations WHERE paused_at IS NOT NULL"))
    if customer.channel == "rest":  # its caller waits for no other run, so staff decide
        assert desk.json("GET", path(customer))["state"] == "waiting"
        staff(customer, "hand-back")
    [answer] = customer.heard()[1:]
    assert "30 dias" in answer
    assert desk.json("GET", path(customer))["state"] == "bot"


def test_a_file_from_staff_arrives_once_and_is_exported_and_erased(desk, customer):
    customer.write("oi")
    settle(desk)
    content, caption = f"%PDF-1.4 etiqueta-{customer.channel}".encode(), "Sua *etiqueta*\nde troca"
    form = {"files": {"file": ("Etiqueta nº 1.PDF", content)}, "data": {"text": caption}}
    sent, again = (desk.json("POST", f"{path(customer)}/files", **form) for _ in "12")

    assert sent["id"] == again["id"] and sent["attachment"]["filename"] == "Etiqueta nº 1.PDF"
    assert customer.heard()[1:] == [caption]
    assert customer.last_file() == (content, "application/pdf")
    conversation = desk.json("GET", path(customer))
    assert conversation["state"] == "human"
    who = {"customer_id": conversation["customer"]["id"]}
    export = ZipFile(io.BytesIO(desk.post("/v1/customers/export", json=who).content))
    assert export.read(f"attachments/{sent['id']}.pdf") == content
    desk.json("POST", "/v1/customers/erase", json=who)
    assert not places_of(desk.database_url, [f"etiqueta-{customer.channel}"])


def test_a_file_is_kept_until_the_customer_has_used_up_their_quota(desk, customer):
    def kept():
        settle(desk)
        until(lambda: not desk.rows("SELECT 1 FROM agent_downloads"))
        return [each for each in desk.items(f"{path(customer)}/messages") if each["attachment"]]

    content = PDF.ljust(6000)
    customer.send_file(content, "application/pdf")
    [message] = kept()
    assert message["kind"] == "document" and customer.heard()
    assert desk.get(f"{path(customer)}/messages/{message['id']}/attachment").content == content

    try:
        customer.send_file(content, "application/pdf")
        until(lambda: "0.01 MB" in desk.get(f"{path(customer)}/messages").text)
    except AssertionError as refusal:  # a caller that waits is told at once
        assert "0.01 MB" in str(refusal)
    assert len(kept()) == 1


def test_export_and_erasure_reach_all_that_they_wrote(desk, customer):
    mark = f"jabuticaba-{customer.channel}"
    customer.write(f"Vocês têm {mark}?")
    customer.heard()
    who = {"customer_id": desk.json("GET", path(customer))["customer"]["id"]}

    export = ZipFile(io.BytesIO(desk.post("/v1/customers/export", json=who).content))
    data = json.loads(export.read("data.json"))
    assert mark in data["messages"][0]["text"]
    assert [each["channel"] for each in data["contacts"]] == [customer.channel]

    desk.json("POST", "/v1/customers/erase", json=who)
    assert places_of(desk.database_url, [mark, who["customer_id"]]) == set()
