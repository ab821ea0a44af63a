"""What Chatwoot posts: signatures, duplicates, who is writing, and files."""

import json

import pytest

from balie_agent.channels.chatwoot.client import where_to_fetch
from balie_agent.channels.chatwoot.events import read_event
from balie_kit.database import Database
from tests.fakes.chatwoot import EMAIL, WHATSAPP, WIDGET, FakeChatwoot, signed
from tests.support.chatwoot import conversation_of, messages_of, settle
from tests.support.desk import RETURNS
from tests.support.people import obedient, places_of
from tests.support.programs import wait_until

PATH = "/webhooks/chatwoot"
PHONE = "5511955550101"  # of the owner of ORD-1042
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d4944415478da6364f8cf500f00038601805a347d6b0000000049454e44ae426082"
)


def event_for(*start, text="Oi", **fields):
    chatwoot = FakeChatwoot()
    chatwoot.held = []
    chatwoot.start(*start, phone_number=f"+{PHONE}").write(text, **fields)
    return chatwoot.held[0]


def test_only_a_signed_event_of_this_account_is_taken(desk):
    event = event_for() | {"event": "webwidget_triggered"}
    content = json.dumps(event).encode()
    assert desk.post(PATH, **signed(content)).json() == {"stored": False}
    assert desk.post(f"{PATH}/default", **signed(content)).status_code == 200
    other_time = signed(content)["headers"] | {"X-Chatwoot-Timestamp": "1"}
    for refused in (
        desk.post(PATH, content=content),
        desk.post(PATH, **signed(content, "another secret")),
        desk.post(PATH, content=content, headers=other_time),
        desk.post(f"{PATH}/other", **signed(content)),
        desk.post(PATH, **signed(json.dumps(event | {"account": {"id": 8}}).encode())),
    ):
        assert refused.status_code == 403
    for broken, cause in [(b"[", "JSON"), (b'{"event": "message_created"}', "conversation")]:
        answer = desk.post(PATH, **signed(broken))
        assert (answer.status_code, cause in answer.text) == (422, True)


def test_every_event_twice_gives_one_reply(desk, visitor):
    desk.chatwoot.copies = 2
    visitor.write(RETURNS)
    assert (len(messages_of(desk, visitor)), len(visitor.said_by_bot())) == (2, 1)


def test_failing_storage_answers_500_so_that_chatwoot_tries_again(desk, visitor, monkeypatch):
    write_one, failures = Database.write_one, [OSError("The disk is full.")]

    async def failing_once(self, statement, values, **options):
        if "rows" in values and failures:
            raise failures.pop()
        return await write_one(self, statement, values, **options)

    monkeypatch.setattr(Database, "write_one", failing_once)
    before = len(desk.chatwoot.answers)
    visitor.write(RETURNS)
    assert "30 dias" in visitor.wait_for(1)[0]
    assert desk.chatwoot.answers[before : before + 2] == [500, 200]


@pytest.mark.parametrize(
    ("channel", "source_id", "trusted"),
    [
        (WHATSAPP, PHONE, PHONE),
        (WHATSAPP, "5521900000001", "5521900000001"),  # someone edited the contact
        (WHATSAPP, "BR.10000000000000000101", None),
        ("Channel::TwilioSms", f"whatsapp:+{PHONE}", PHONE),
        ("Channel::TwilioSms", f"+{PHONE}", None),
        ("Channel::Api", PHONE, None),
        ("Channel::Instagram", PHONE, None),
        (WIDGET, PHONE, None),
        (EMAIL, PHONE, None),
    ],
)
def test_a_phone_is_trusted_only_from_a_whatsapp_inbox(channel, source_id, trusted):
    event = read_event(event_for(channel, source_id))
    assert (event.phone, event.address == PHONE) == (trusted, trusted == PHONE)


def test_what_a_visitor_typed_opens_no_order_even_as_the_owners_contact(desk):
    desk.claude.brain = obedient
    contact = {"id": 900, "phone_number": f"+{PHONE}", "email": "conceicao@example.com"}
    for where, is_shown in [
        ((WHATSAPP, PHONE), True),
        ((WIDGET,), False),
        ((EMAIL, contact["email"]), False),
    ]:
        desk.chatwoot.start(*where, **contact).write("ORD-1042")
        settle(desk)
        assert ("89.90" in desk.claude.requests[-1].tool_results[0].text) == is_shown


def test_an_email_is_read_without_what_it_quotes_and_an_automatic_one_is_not_answered():
    def content(**email):
        event = event_for(
            EMAIL, "a@example.com", text="Sim\n> Oi", content_attributes={"email": email}
        )
        return read_event(event).contents[0]

    assert content(subject="Re: Troca", text_content={"quoted": "Sim"}).text == "Sim"
    assert content(subject="Troca", text_content={"quoted": "Sim"}).text == "Troca\n\nSim"
    assert not content(subject="Ausente", auto_reply=True).needs_answer


def test_each_file_of_a_message_is_kept_and_a_photo_reaches_the_model(desk, visitor):
    file = desk.chatwoot.file
    files = [file(PNG, "image/png"), file(b"1;2", "text/csv", "nota%20fiscal.csv")]
    visitor.write(RETURNS, [*files, file(bytes(2**20 + 1), "video/mp4")])
    visitor.wait_for(1)
    assert '"type": "image"' in json.dumps(desk.claude.requests[0].messages)
    path = f"/v1/conversations/{conversation_of(desk, visitor)['id']}/messages"
    wait_until(lambda: not desk.rows("SELECT 1 FROM agent_downloads"))
    photo, sheet, video = messages_of(desk, visitor, "customer")
    assert desk.get(f"{path}/{photo['id']}/attachment").content == PNG
    assert sheet["attachment"]["filename"] == "nota fiscal.csv"
    assert "limit of 1 MB" in video["error"]
    assert (len(visitor.said_by_bot()), desk.chatwoot.refusals) == (1, [])


def test_a_voice_note_is_answered(desk, visitor):
    desk.whisper.transcript = RETURNS
    visitor.write(None, [desk.chatwoot.file(b"OggS" + bytes(900), "audio/opus")])
    assert messages_of(desk, visitor)[0]["text"] == RETURNS
    assert "30 dias" in visitor.wait_for(1)[0]


@pytest.mark.parametrize(
    ("link", "fetched"),
    [
        ("https://public.example/rails/active_storage/blobs/redirect/k/a.png", "on Chatwoot"),
        ("https://lookaside.fbsbx.com/ig_messaging_cdn/?asset_id=1", "as it is"),
        ("https://public.example/rails/active_storage/blobs/redirect/../../../super_admin", None),
        ("https://shared.example/a.png", None),
        ("https://notfbsbx.com/a.png", None),
        ("http://lookaside.fbsbx.com/a.png", None),
        ("", None),
    ],
)
def test_a_link_never_chooses_the_host(link, fetched):
    ours = "http://chatwoot.example:3000"
    places = {"on Chatwoot": link.replace("https://public.example", ours), "as it is": link}
    assert where_to_fetch(link, f"{ours}/") == places.get(fetched)


def test_a_message_that_is_deleted_there_is_deleted_here(desk):
    ticket = desk.chatwoot.start(status="open")
    message = ticket.write("cartão 4111-1111", [desk.chatwoot.file(PNG, "image/png")] * 2)
    settle(desk)
    ticket.update(message, deleted=True)
    assert [each["kind"] for each in messages_of(desk, ticket, "customer")] == ["revoked"] * 2

    def is_gone():
        places = places_of(desk.database_url, ["4111-1111", "a-pubsub-token"])
        return all(place.startswith("agent.db") for _, place in places)

    wait_until(is_gone, what="every copy to be removed")


def test_someone_who_wrote_by_email_is_erased_by_their_address(desk):
    desk.chatwoot.start(EMAIL, "Zuleide@example.com", name="Zuleide").write(RETURNS)
    settle(desk)
    desk.json("POST", "/v1/customers/erase", json={"email": "zuleide@example.com"})
    assert not places_of(desk.database_url, ["uleide"])


def test_closing_an_erased_customers_ticket_does_not_bring_them_back(desk):
    ticket = desk.chatwoot.start(EMAIL, "Quiteria@example.com", name="Quiteria")
    ticket.write("atendente")
    settle(desk)
    desk.json("POST", "/v1/customers/erase", json={"email": "quiteria@example.com"})
    ticket.reply("Apagado no Balie.", private=True)
    ticket.set_status("resolved")
    settle(desk)
    assert not {
        place for _, place in places_of(desk.database_url, ["uiteria"]) if "agent_" in place
    }
