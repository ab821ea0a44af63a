import json
from datetime import timedelta

import httpx
import pytest

from balie_kit import clock
from tests.fakes import webhooks
from tests.fakes.meta import ACCESS_TOKEN, PASS, Drop, Error, FakeMeta, Hang, Outage
from tests.fakes.webhooks import BRAZILIAN, MEXICAN, PHONE_NUMBER_ID, WABA_ID, WITHOUT_PHONE
from tests.support.serving import serve

OTHER_TOKEN = {"Authorization": "Bearer other-token"}


@pytest.fixture(scope="module")
def server():
    meta = FakeMeta()
    headers = {"Authorization": f"Bearer {ACCESS_TOKEN}"}
    with serve(meta) as url, httpx.Client(base_url=f"{url}/v26.0", headers=headers) as client:
        yield meta, client


@pytest.fixture
def meta(server):
    server[0].__init__()
    return server[0]


@pytest.fixture
def graph(server, meta):
    return server[1]


def send(graph, members=None, **options):
    body = {"messaging_product": "whatsapp", "to": "+5511955550101", **(members or text("Olá"))}
    body = {name: value for name, value in body.items() if value is not None}
    return graph.post(f"/{PHONE_NUMBER_ID}/messages", json=body, **options)


def code(answer):
    return None if answer.is_success else answer.json()["error"]["code"]


def text(body, **members):
    return {"type": "text", "text": {"body": body}, **members}


def interactive(type, action, body="Escolha"):
    content = {"type": type, "body": {"text": body}, "action": action}
    return {"type": "interactive", "interactive": content}


def buttons(*titles, **options):
    replies = [{"type": "reply", "reply": {"id": title, "title": title}} for title in titles]
    return interactive("button", {"buttons": replies}, **options)


def menu(count):
    rows = [{"id": str(index), "title": "Pedido"} for index in range(count)]
    return interactive("list", {"button": "Ver", "sections": [{"title": "Todos", "rows": rows}]})


def template(*values, language="pt_BR"):
    components = [{"type": "body", "parameters": [{"type": "text", "text": v} for v in values]}]
    content = {"name": "update", "language": {"code": language}, "components": components}
    return {"type": "template", "template": content}


def test_an_accepted_message_is_recorded(meta, graph):
    answer = send(graph, text("Olá", biz_opaque_callback_data="outbox:1")).json()
    [sent] = meta.wait_for(1, to=BRAZILIAN)
    assert (sent.text, sent.callback_data) == ("Olá", "outbox:1")
    assert answer["messages"] == [{"id": sent.id}]
    assert answer["contacts"] == [{"input": "+5511955550101", "wa_id": "5511955550101"}]


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        (text("é" * 4096), None),
        (text("é" * 4097), 100),
        (text(" "), 100),
        ({"type": "text"}, 131008),
        (text("Oi", messaging_product=None), 131008),
        (text("Oi", to=None), 131008),
        (text("Oi", to=BRAZILIAN.user_id), 131009),
        (text("Oi", to=None, recipient=BRAZILIAN.phone), 131009),
        (text("Oi", to=None, recipient="BR.ENT.a1"), None),
        (text("Oi", to=webhooks.DISPLAY_NUMBER), 131021),
        (text("Oi", biz_opaque_callback_data="x" * 513), 131009),
        (buttons("a", "b", "c" * 20, body="x" * 1024), None),
        (buttons("a", "b", "c", "d"), 131009),
        (buttons("a", "a"), 131009),
        (buttons("a" * 21), 131009),
        (buttons("a", body="x" * 1025), 131009),
        (menu(10), None),
        (menu(11), 131009),
        (interactive("request_contact_info", {"name": "request_contact_info"}), None),
        (template("ORD-1042"), None),
        (template(), 132000),
        (template("ORD-1042", language="nl"), 132001),
        (template("ORD-1042", language="es"), 132015),
        (template("two\nlines"), 132018),
    ],
)
def test_bodies_are_held_to_the_limits(meta, graph, members, expected):
    meta.add_template("update", "pt_BR", "Novidades do pedido {{1}}")
    meta.add_template("update", "es", "Novedades del pedido {{1}}", status="PAUSED")
    assert code(send(graph, members)) == expected
    assert [refusal.code for refusal in meta.refusals] == ([expected] if expected else [])
    assert len(meta.sent) == (0 if expected else 1)


def test_to_wins_over_recipient(meta, graph):
    send(graph, text("Oi", recipient=WITHOUT_PHONE.user_id))
    answer = send(graph, text("Hoi", to=None, recipient=WITHOUT_PHONE.user_id)).json()
    assert [sent.user for sent in meta.sent] == [BRAZILIAN.phone, WITHOUT_PHONE.user_id]
    assert answer["contacts"][0]["user_id"] == WITHOUT_PHONE.user_id


def test_a_token_reaches_only_its_own_number(meta, graph):
    refused = send(graph, headers=OTHER_TOKEN)
    assert (refused.status_code, code(refused)) == (401, 190)
    meta.add_number("7", "other-token", waba_id="8", display="15550100007")
    assert code(send(graph, headers=OTHER_TOKEN)) == 100
    assert graph.get("/7", headers=OTHER_TOKEN).json()["display_phone_number"] == "+15550100007"
    assert code(graph.get("/7")) == code(graph.get("/8/message_templates")) == 100
    assert meta.sent == []


def test_a_closed_window_lets_only_templates_through(meta, graph):
    meta.add_template("update", "pt_BR", "Novidades do pedido {{1}}")
    [listed] = graph.get(f"/{WABA_ID}/message_templates").json()["data"]
    assert (listed["name"], listed["status"]) == ("update", "APPROVED")
    meta.close_window(BRAZILIAN)
    assert code(send(graph)) == 131047
    assert code(send(graph, text("Oi", to=None, recipient=BRAZILIAN.user_id))) == 131047
    send(graph, text("Hola", to=f"+{MEXICAN.phone}"))
    send(graph, template("ORD-1042"))
    meta.open_window(BRAZILIAN)
    send(graph)
    assert [sent.text for sent in meta.sent] == ["Hola", "Novidades do pedido ORD-1042", "Olá"]


def test_faults_hit_the_next_sends_in_order_and_spare_receipts(meta, graph):
    meta.script(PASS, Error(130429), Outage(502), Hang(), Drop(), Drop(accepted=False))
    receipt = {"status": "read", "message_id": "wamid.1", "typing_indicator": {"type": "text"}}
    assert send(graph, {**receipt, "to": None}).json() == {"success": True}
    assert code(send(graph, text("passes"))) is None
    throttled = send(graph)
    assert (throttled.status_code, code(throttled)) == (400, 130429)
    assert send(graph).status_code == 502
    with pytest.raises(httpx.ReadTimeout):
        send(graph, text("hangs"), timeout=httpx.Timeout(5, read=0.2))
    meta.wait_for(2)
    for body in ("dropped", "lost"):
        with pytest.raises((httpx.RemoteProtocolError, httpx.ReadError)):
            send(graph, text(body))
    send(graph, text("recovered"))
    assert [sent.text for sent in meta.sent] == ["passes", "hangs", "dropped", "recovered"]
    assert len(meta.receipts) == 1


def test_media_needs_the_token_and_a_fresh_url(meta, graph, monkeypatch):
    id = meta.add_media(b"OggS", "audio/ogg")
    assert code(graph.get(f"/{id}", headers=OTHER_TOKEN)) == 190
    url = graph.get(f"/{id}").json()["url"]
    assert graph.get(url, headers={"Authorization": ""}).status_code == 401
    assert graph.get(url).content == b"OggS"
    later = clock.now() + timedelta(minutes=6)
    monkeypatch.setattr(clock, "now", lambda: later)
    assert graph.get(url).status_code == 404


def test_webhooks_are_escaped_and_signed_as_meta_does():
    assert webhooks.encode({"body": "Olá 28/12 😢"}) == rb'{"body":"Ol\u00e1 28\/12 \ud83d\ude22"}'
    # Test case 2 of RFC 4231.
    headers = webhooks.signed(b"what do ya want for nothing?", "Jefe")["headers"]
    assert headers["X-Hub-Signature-256"] == (
        "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
    )


def test_a_batch_keeps_each_kind_of_item_in_its_own_change():
    body = webhooks.batch(
        webhooks.webhook(webhooks.text("Oi"), webhooks.text("Hoi", sender=WITHOUT_PHONE)),
        webhooks.webhook(webhooks.status("wamid.1", "failed", error=131047), webhooks.echo("Oi")),
    )
    entries = json.loads(webhooks.encode(body))["entry"]
    incoming, failed, echoed = [change for entry in entries for change in entry["changes"]]
    first, second = incoming["value"]["messages"]
    assert abs(int(first["timestamp"]) - clock.now().timestamp()) < 60
    assert "from" not in second
    assert incoming["value"]["contacts"] == [WITHOUT_PHONE.contact(), BRAZILIAN.contact()]
    assert "contacts" not in failed["value"]
    assert failed["value"]["statuses"][0]["errors"][0]["code"] == 131047
    assert echoed["field"] == "smb_message_echoes"
