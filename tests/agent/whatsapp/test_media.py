"""Images, documents and voice notes."""

import base64
import io
from contextlib import ExitStack

import pytest
from reportlab.pdfgen.canvas import Canvas

from balie_agent.adapters.transcription import OpenAITranscriber
from balie_agent.channels.whatsapp.client import may_see_token
from balie_agent.config.texts import TEXTS
from tests.fakes.brains import fail, say
from tests.fakes.openai import FakeOpenAI
from tests.fakes.webhooks import media
from tests.support.desk import RETURNS
from tests.support.serving import serve
from tests.support.whatsapp import Listener, Phone, until, watched_desk

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
OPUS = "audio/ogg; codecs=opus"


@pytest.fixture(scope="module")
def module_desk(tmp_path_factory, demo_rag):
    whisper = FakeOpenAI(api_key="whisper-key")
    with ExitStack() as stack:
        environment = {
            "BALIE_TRANSCRIPTION_BASE_URL": stack.enter_context(serve(whisper)) + "/v1",
            "BALIE_TRANSCRIPTION_API_KEY": "whisper-key",
            "BALIE_TRANSCRIPTION_USD_PER_MINUTE": "3",
        }
        desk = stack.enter_context(
            watched_desk(
                tmp_path_factory.mktemp("desk"),
                demo_rag,
                {"whatsapp": {"max_attachment_mb": 1}},
                agent={"show_attachments_to_model": True},
                environment=environment,
            )
        )
        desk.whisper = whisper
        yield desk


def send(phone, type, content, mime_type, where=None, **options):
    phone.post(
        media, type, phone.desk.meta.add_media(content, mime_type, url=where), mime_type, **options
    )
    return phone.replies()


def attachment(phone):
    return phone.desk.get(f"{phone.path}/messages/{phone.messages()[0].id}/attachment")


def spent(desk):
    until(lambda: not desk.rows("SELECT 1 FROM agent_daily_spend WHERE held_usd != 0"))
    [(spent,)] = desk.rows("SELECT sum(spent_usd) FROM agent_daily_spend")
    return (spent or 0) / 10**12


@pytest.mark.parametrize(
    ("type", "content", "mime_type"),
    [("image", PNG, "image/png"), ("document", b"%PDF-1.4 fatura", "application/pdf")],
)
def test_staff_and_the_model_see_a_file_and_its_caption(desk, phone, type, content, mime_type):
    assert len(send(phone, type, content, mime_type, caption="Oi", filename="a.bin")) == 1

    assert attachment(phone).content == content
    request = desk.claude.requests[0]
    assert base64.b64encode(content).decode() in str(request.body) and request.text.endswith("Oi")


def pdf(pages, password=None):
    canvas = Canvas(file := io.BytesIO(), encrypt=password)
    for page in range(pages):
        canvas.drawString(72, 720, f"Fatura, página {page + 1}")
        canvas.showPage()
    canvas.save()
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "told", "refusals"),
    [
        pytest.param(pdf(4), None, 0, id="short"),
        pytest.param(pdf(20), "is too long", 0, id="long"),
        pytest.param(pdf(1, "senha"), "could not be opened", 1, id="password"),
    ],
)
def test_a_pdf_that_the_model_cannot_have_does_not_fail_the_run(
    desk, phone, content, told, refusals
):
    assert len(send(phone, "document", content, "application/pdf", caption=RETURNS)) == 1
    run, [request] = desk.items("/v1/runs")[0], desk.claude.requests
    assert (run["outcome"], run["turns_used"], len(desk.claude.refusals)) == (
        "answered",
        1,
        refusals,
    )
    assert told in request.text if told else "application/pdf" in str(request.body)
    desk.claude.refusals.clear()


def test_a_judge_that_refuses_a_file_is_asked_without_it(desk, phone, monkeypatch):
    saw_it = []

    def judge(request):
        saw_it.append("image/png" in str(request.body))
        return fail(400) if saw_it[-1] else "SUPPORTED"

    monkeypatch.setattr(desk.claude, "judge", judge)
    desk.claude.brain = say("Vejo que a jarra da foto está trincada perto da alça.")
    assert "trincada" in send(phone, "image", PNG, "image/png", caption="Olha isso")[0]
    assert saw_it == [True, False]


def test_files_can_stay_with_staff_and_by_default_voice_notes_are_not_sent_anywhere(
    own_desk, monkeypatch
):
    monkeypatch.delenv("BALIE_TRANSCRIPTION_BASE_URL", raising=False)
    desk = own_desk(agent={"show_attachments_to_model": False})
    writer, speaker = Phone(desk), Phone(desk)

    assert "30 dias" in send(writer, "image", PNG, "image/png", caption=RETURNS)[0]
    assert send(speaker, "audio", b"OggS", OPUS)[0].endswith(TEXTS["please_type"]["pt"])

    assert base64.b64encode(PNG).decode() not in str(desk.claude.requests[0].body)
    assert until(lambda: attachment(writer).content == PNG)
    assert until(lambda: attachment(speaker).content == b"OggS")


def test_a_voice_note_is_transcribed_answered_and_paid_for(desk, phone):
    desk.whisper.transcript, before = RETURNS, spent(desk)

    [reply] = send(phone, "audio", b"O" * 45_000, OPUS)

    assert "30 dias" in reply and phone.messages()[0].text == RETURNS
    assert desk.whisper.uploads[-1].filename == "voice.ogg"
    assert 3 <= spent(desk) - before < 3.5


def test_a_voice_note_that_the_cap_has_no_room_for_is_not_sent(desk, phone):
    uploads = len(desk.whisper.uploads)

    [reply] = send(phone, "audio", b"O" * 900_000, OPUS)

    assert reply.endswith(TEXTS["please_type"]["pt"]) and len(desk.whisper.uploads) == uploads
    assert "spend cap" in phone.messages()[0].details["error"]


def test_transcription_is_tried_again_after_a_fault_but_not_after_a_refusal(desk):
    answers = [fail(500), "Oi", fail(400)]
    desk.whisper.transcript = lambda _upload: answers.pop(0)
    lucky, unlucky = Phone(desk), Phone(desk)

    assert send(lucky, "audio", b"OggS", OPUS)[0].endswith("Como posso ajudar?")
    assert send(unlucky, "audio", b"OggS", OPUS)[0].endswith(TEXTS["please_type"]["pt"])
    assert attachment(unlucky).content == b"OggS" and "error" not in lucky.messages()[0].details


def test_a_file_that_cannot_be_fetched_yet_holds_no_reply_up_and_comes_later(desk, phone):
    phone.post(media, "image", "31337", "image/png")
    until(lambda: "error" in phone.messages()[0].details)
    for seconds in (1, 2):
        desk.skip(seconds=seconds)
    assert TEXTS["file_received"]["pt"] in phone.replies()[0]

    desk.meta.add_media(PNG, "image/png", id="31337")
    desk.skip(seconds=31)

    assert until(lambda: attachment(phone).content == PNG)


def test_a_file_over_the_limit_is_not_kept(desk, phone):
    send(phone, "document", bytes(2**20 + 1), "application/pdf")

    assert phone.messages()[0].details["error"] == "The file is over the limit of 1 MB."
    assert attachment(phone).status_code == 404


def test_the_token_does_not_follow_a_file_to_another_server(desk, phone):
    elsewhere = Listener()
    with serve(elsewhere) as url:
        send(phone, "image", PNG, "image/png", where=f"{url}/a", url=f"{url}/b")

    assert not elsewhere.requests
    assert "not on one of Meta's hosts" in phone.messages()[0].details["error"]


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://lookaside.fbsbx.com/whatsapp_business/attachments/?mid=1", True),
        ("https://gateway.example/files/1", True),
        ("http://lookaside.fbsbx.com/", False),
        ("https://lookaside.fbsbx.com.example/", False),
        ("https://notfbsbx.com/", False),
        ("https://lookaside.fbsbx.com@other.example/", False),
        ("https://gateway.example:8443/", False),
        ("", False),
    ],
)
def test_which_addresses_count_as_metas(url, allowed):
    assert may_see_token(url, "https://gateway.example/v26.0") is allowed


@pytest.mark.parametrize(
    ("url", "named", "model"),
    [
        ("https://api.openai.com/v1", None, "gpt-transcribe"),
        ("https://api.openai.com/v1", "other", "other"),
        ("http://speech:8000/v1", None, "whisper-1"),
    ],
)
async def test_the_transcription_model_goes_by_the_service(url, named, model):
    transcriber = OpenAITranscriber(url, named, None)
    await transcriber.close()
    assert transcriber.model == model
