import pytest
from sqlalchemy import insert

from balie_agent.schema.conversations import Attachment
from tests.support.whatsapp import Phone


def ids(desk, **query):
    return [each["id"] for each in desk.items("/v1/conversations", **query)]


def walk(desk, path, **query):
    page = desk.json("GET", path, params={"limit": 2, **query})
    cursor = page["next_cursor"]
    return page["items"] + (walk(desk, path, **query | {"cursor": cursor}) if cursor else [])


def test_a_conversation_comes_with_its_customer_window_and_reason(desk, phone):
    phone.ask("Quero falar com um atendente")
    found = desk.json("GET", phone.path)
    assert (found["state"], found["channel"], found["window"]["open"]) == (
        "waiting",
        "whatsapp",
        True,
    )
    assert found["handoff_reason"] == "The customer asked for a person."
    assert found["customer"]["phone"] == phone.user.phone
    assert found["last_message"]["text"] == "Quero falar com um atendente"
    assert found["id"] in ids(desk, state=["waiting", "human"])
    assert found["id"] not in ids(desk, state="bot") + ids(desk, channel="rest")


def test_pages_hold_everything_once_even_when_times_are_equal(desk):
    runs = [desk.ask("oi", customer={"id": "paged"}) for _ in range(5)]
    desk.sql("UPDATE agent_conversations SET active_at = (SELECT max(sent_at) FROM agent_messages)")
    made = [run["conversation_id"] for run in runs]
    path = f"/v1/conversations/{made[0]}"
    mine = {"customer_id": desk.json("GET", path)["customer"]["id"]}
    assert [each["id"] for each in walk(desk, "/v1/conversations", **mine)] == made[::-1]
    assert [
        c["id"] for c in walk(desk, "/v1/conversations", order="longest_waiting", **mine)
    ] == made
    for text in "abc":
        desk.json("POST", f"{path}/notes", json={"text": text})
    texts = [message["text"] for message in walk(desk, f"{path}/messages")]
    assert (len(texts), texts[:3], texts[-1]) == (5, ["c", "b", "a"], "oi")
    for cursor in ["x", "1.x.y", "9" * 30 + ".1"]:
        assert desk.get(f"{path}/messages", params={"cursor": cursor}).status_code == 422
        assert desk.get("/v1/conversations", params={"cursor": cursor}).status_code == 422


def test_a_service_key_reads_only_what_the_customer_saw(desk):
    path = f"/v1/conversations/{desk.ask('oi')['conversation_id']}"
    desk.json("POST", f"{path}/messages", json={"text": "Aqui é a Ana"}, headers=desk.ana)
    desk.json("POST", f"{path}/notes", json={"text": "SECRET"})
    service = desk.key_for("service")
    seen = desk.json("GET", f"{path}/messages", headers=service)["items"]
    assert [message["author"] for message in seen] == ["staff", "bot", "customer"]
    assert desk.json("GET", path, headers=service)["last_message"]["text"] == "Aqui é a Ana"
    assert desk.get("/v1/conversations", headers=service).status_code == 403
    assert desk.post(f"{path}/take-over", headers=service).status_code == 403


def test_another_account_finds_nothing(desk, phone):
    other, path = desk.key_for("admin", "other"), phone.path
    message = phone.messages()[0]
    desk.sql(
        insert(Attachment).values(
            message_id=message.id, media_type="image/png", size=1, content=b"x"
        )
    )
    for listing in ["/v1/conversations", f"/v1/run-inputs?run_id={message.run_id}"]:
        assert desk.json("GET", listing, headers=other)["items"] == []
    assert [m["text"] for m in desk.items("/v1/run-inputs", run_id=message.run_id)] == ["oi"]
    for tail in ["", "/messages", f"/messages/{message.id}/attachment"]:
        assert desk.get(path + tail, headers=other).status_code == 404
    for tail in ["take-over", "hand-back", "resolve", f"drafts/{message.id}/send"]:
        assert desk.post(f"{path}/{tail}", headers=other).status_code == 404
    for tail in ["messages", "notes"]:
        assert desk.post(f"{path}/{tail}", json={"text": "x"}, headers=other).status_code == 404


@pytest.mark.parametrize(
    ("claimed", "served", "disposition"),
    [
        ("image/jpeg", "image/jpeg", "inline"),
        ("Audio/ogg; codecs=opus", "audio/ogg", "inline"),
        ("application/pdf", "application/pdf", "attachment"),
        ("image/svg+xml", "application/octet-stream", "attachment"),
        ("text/html\r\nX: y", "application/octet-stream", "attachment"),
    ],
)
def test_an_attachment_can_never_run_as_a_page(desk, claimed, served, disposition):
    phone = Phone(desk)
    phone.ask("oi")
    id = phone.messages()[0].id
    file = {"media_type": claimed, "filename": 'ré"\r\n.html', "size": 3, "content": b"<b>"}
    desk.sql(insert(Attachment).values(message_id=id, **file))
    response = desk.get(f"{phone.path}/messages/{id}/attachment")
    assert (response.content, response.headers["content-type"]) == (b"<b>", served)
    name = "filename*=UTF-8''r%C3%A9%22%20.html" + (".jpg" if served == "image/jpeg" else "")
    assert response.headers["content-disposition"] == f"{disposition}; {name}"
    assert response.headers["content-security-policy"].startswith("sandbox")
    assert response.headers["x-content-type-options"] == "nosniff"
    assert desk.items(f"{phone.path}/messages")[-1]["attachment"]["size"] == 3
