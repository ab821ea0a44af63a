"""Photos and files that staff send."""

import pytest
from sqlalchemy import update

from balie_agent.conversations.files import file_name
from balie_agent.schema.conversations import Conversation
from balie_kit import clock
from tests.fakes import webhooks
from tests.fakes.meta import Drop, Error
from tests.support.whatsapp import settle, until

DESK = {
    "model": False,
    "config": {
        "attachment_quota_mb": 1,
        "whatsapp": {"template": {"name": "reply", "language": "pt_BR"}},
    },
}
PNG, JPEG, PDF = b"\x89PNG\r\n\x1a\n...", b"\xff\xd8\xff...", b"%PDF-1.4"
OPUS, MB = b"OggS OpusHead 0123456789", 2**20

pytestmark = pytest.mark.parametrize("module_desk", ["sqlite"], indirect=True)


@pytest.fixture
def talk(phone):
    phone.ask("oi")
    return phone


def send(talk, name, content, text=""):
    form = {"files": {"file": (name, content)}, "data": {"text": text}}
    return talk.desk.post(f"{talk.path}/files", **form)


def test_each_kind_goes_as_whatsapp_takes_it(desk, talk):
    send(talk, "tela.jpg", PNG, "Assim")  # misnamed, as saved pictures often are
    send(talk, "C:\\notas\\Nota nº 7.pdf", PDF, "x" * 1025)
    send(talk, "recado.opus", OPUS, "Ouça")

    assert talk.replies()[1:] == ["Assim", "", "x" * 1025, "", "Ouça"]
    photo, document, _, audio, _ = talk.received[1:]
    assert [each.type for each in (photo, document, audio)] == ["image", "document", "audio"]
    assert desk.meta.file_in(photo) == (PNG, "image/png")
    assert document.body["document"]["filename"] == "Nota nº 7.pdf"
    assert desk.meta.refusals == []


def test_what_whatsapp_would_refuse_is_refused_at_once(desk, talk):
    refused = {
        "file_to_send_size": send(talk, "foto.jpg", JPEG.ljust(5 * MB + 1)),
        "file_to_send_type": send(talk, "foto.heic", b"ftypheic"),
        "file_to_send_misnamed": send(talk, "foto.png", b"RIFF WEBP"),
        "file_to_send_empty": send(talk, "nada.pdf", b""),
    }
    assert {code: it.json()["code"] for code, it in refused.items()} == {c: c for c in refused}
    assert [each.status_code for each in refused.values()] == [413, 415, 415, 422]
    assert talk.conversation.state == "bot"

    closed = update(Conversation).values(customer_wrote_at=clock.after(-25 * 3600))
    desk.sql(closed.filter_by(id=talk.conversation.id))
    assert send(talk, "nota.pdf", PDF).json()["type"] == "urn:balie:window-closed"


def test_the_largest_photo_goes_and_uses_none_of_the_customers_quota(desk, talk):
    assert send(talk, "foto.JPEG", JPEG.ljust(5 * MB)).status_code == 201
    assert talk.wait_for(2)[1].type == "image"
    talk.post(
        webhooks.media, "document", desk.meta.add_media(PDF, "application/pdf"), "application/pdf"
    )
    until(lambda: desk.items(f"{talk.path}/messages")[0]["attachment"])


def test_a_failed_upload_is_tried_again_and_a_failed_send_does_not_upload_again(desk, talk):
    uploads = len(desk.meta.uploads)
    desk.meta.upload_errors.append(131016)
    desk.meta.script(Error(130429), Drop(accepted=False))
    send(talk, "nota.pdf", PDF, "Sua nota")

    def hurry():
        if not desk.rows("SELECT 1 FROM agent_outbox WHERE status = 'sending'"):
            desk.skip(seconds=5)
        return talk.received[1:]

    until(hurry)
    assert talk.replies()[1:] == ["Sua nota"]
    assert len(desk.meta.uploads) == uploads + 1


@pytest.mark.parametrize("why", ["131053", "24 hours"])
def test_a_file_that_cannot_go_fails_visibly_and_is_never_a_bare_template(desk, talk, why):
    desk.meta.add_template("reply", "pt_BR", "Resposta: {{1}}")
    if why == "24 hours":
        desk.meta.close_window(talk.user)
    send(talk, "a.ogg", b"OggS vorbis" if why == "131053" else OPUS, "Ouça")

    settle(desk)
    assert len(talk.received) == 1
    assert talk.last_out().status == "failed" and why in talk.last_out().details["error"]
    assert desk.json("GET", talk.path)["needs_reply"]


def test_a_voice_note_has_an_extension_and_can_be_read_in_ranges(desk, talk):
    talk.staff("take-over")
    talk.post(
        webhooks.media, "audio", desk.meta.add_media(OPUS, "audio/ogg; codecs=opus"), "audio/ogg"
    )
    [note] = until(lambda: [it for it in desk.items(f"{talk.path}/messages") if it["attachment"]])
    url = f"{talk.path}/messages/{note['id']}/attachment"

    assert desk.get(url).headers["content-disposition"].endswith(".ogg")
    tail = desk.get(url, headers={"Range": "bytes=14-"})
    assert (tail.status_code, tail.content) == (206, b"0123456789")
    assert tail.headers["content-range"] == "bytes 14-23/24"
    assert desk.get(url, headers={"Range": "bytes=0-3"}).content == b"OggS"
    assert desk.get(url, headers={"Range": "bytes=99-"}).content == OPUS
    assert desk.get(url, headers=desk.key_for("service")).status_code == 404


def test_a_file_is_named_so_that_it_opens(module_desk):
    names = {
        ("Nota 12.03", "application/pdf"): "Nota 12.03.pdf",
        ("foto.JPEG", "image/jpeg"): "foto.JPEG",
        ("foto.jpg", "image/png"): "foto.jpg.png",
        ("../\u202efdp.txt", "text/plain"): "fdp.txt",
        (None, "audio/mp4"): "file.m4a",
        (" . ", "application/octet-stream"): "file",
    }
    assert {given: file_name(*given, otherwise="file") for given in names} == names
