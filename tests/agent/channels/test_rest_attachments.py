"""Files that a calling service passes on."""

import base64

import pytest
from pydantic import ValidationError

from balie_contracts.runs import MAX_ATTACHMENT_BYTES, RunRequest
from tests.agent.whatsapp.test_media import PNG
from tests.fakes.openai import FakeOpenAI
from tests.support.desk import RETURNS
from tests.support.serving import serve


def upload(content, media_type, **others):
    return {"media_type": media_type, "content": base64.b64encode(content).decode(), **others}


def test_a_photo_reaches_the_model_and_a_voice_note_is_transcribed(open_desk):
    whisper = FakeOpenAI()
    whisper.transcript = RETURNS
    with serve(whisper) as url:
        desk = open_desk(environment={"BALIE_TRANSCRIPTION_BASE_URL": f"{url}/v1"})
        photo, voice = upload(PNG, "IMAGE/PNG", filename="foto.png"), upload(b"OggS", "audio/ogg")

        run = desk.ask("", attachments=[photo, voice])

    assert "30 dias" in run["final_answer"]
    assert photo["content"] in str(desk.claude.requests[0].body)
    _, spoken, shown = desk.items(f"/v1/conversations/{run['conversation_id']}/messages")
    assert (spoken["kind"], spoken["text"], spoken["attachment"]["size"]) == ("audio", RETURNS, 4)
    assert shown["attachment"] == {
        "media_type": "image/png",
        "filename": "foto.png",
        "size": len(PNG),
    }


def test_a_question_and_its_photo_get_one_run_after_a_hand_back(open_desk):
    desk = open_desk()
    first = desk.ask("oi")
    id = first["conversation_id"]
    desk.post(f"/v1/conversations/{id}/take-over").raise_for_status()
    held = desk.ask(RETURNS, after=first, attachments=[upload(PNG, "image/png")])

    desk.post(f"/v1/conversations/{id}/hand-back").raise_for_status()

    runs = desk.items("/v1/runs", conversation_id=id)
    [again] = [run for run in runs if run["id"] not in (first["id"], held["id"])]
    assert "30 dias" in desk.ended(again)["final_answer"]


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
def test_base64_is_read_as_any_tool_writes_it(encode):
    content = bytes(range(256))
    file = {"media_type": "application/pdf", "content": encode(content).decode()}

    assert RunRequest(attachments=[file]).attachments[0].content == content


@pytest.mark.parametrize(
    ("attachments", "cause"),
    [
        ([], "give some text"),
        ([upload(b"x", "jpeg")], "media_type"),
        ([upload(b"", "image/png")], "content"),
        ([{"media_type": "image/png", "content": "não é base64"}], "base64"),
        ([upload(b"x", "image/png")] * 6, "at most 5"),
        ([upload(bytes(MAX_ATTACHMENT_BYTES // 2 + 1), "image/png")] * 2, "10 MB"),
    ],
    ids=range(6),
)
def test_a_bad_attachment_is_refused_with_its_cause(attachments, cause):
    with pytest.raises(ValidationError, match=cause):
        RunRequest(input=" ", attachments=attachments)
