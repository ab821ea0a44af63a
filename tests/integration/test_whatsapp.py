"""What only Meta can show: that it takes what Balie sends, and that Balie reads what it gives."""

from dataclasses import replace

import pytest

from balie_agent.channels.whatsapp.client import CloudApiClient
from balie_agent.channels.whatsapp.ports import MetaError
from balie_agent.channels.whatsapp.refusals import refusal_for
from tests.fakes import webhooks
from tests.rag.readers.making import drawn_pdf
from tests.support.desk import RETURNS

INVOICE = drawn_pdf(lambda page: page.drawString(40, 200, "Nota fiscal de teste"))


@pytest.fixture
def window_is_open(line):
    """The customer has just written. Afterwards the conversation is the bot's again."""
    line.ask("oi")
    yield
    line.desk.json("POST", f"{line.path}/resolve", json={})


def test_an_answer_and_a_list_of_choices_arrive(line):
    assert "30 dias" in line.ask(RETURNS)["text"]
    assert "\n1. " in line.ask("meu pedido veio errado e agora")["text"]


@pytest.mark.usefixtures("window_is_open")
def test_a_reply_from_staff_that_is_too_long_for_one_message_arrives(line):
    text = "Teste do Balie: *negrito*, acentuação e 🙂. " * 110
    reply = line.desk.json("POST", f"{line.path}/messages", json={"text": text})
    assert not line.arrived(reply["id"])["resent"]


@pytest.mark.usefixtures("window_is_open")
def test_a_customers_document_is_fetched_whole(line):
    id = line.upload("nota.pdf", INVOICE, "application/pdf")
    sent = line.write(webhooks.media, "document", id, "application/pdf", filename="nota.pdf")
    url = f"{line.path}/messages/{sent['id']}/attachment"
    line.wait(lambda: line.desk.get(url).is_success, "the file")
    assert line.desk.get(url).content == INVOICE
    line.desk.wait_until_idle()


@pytest.mark.usefixtures("window_is_open")
def test_a_photo_and_a_document_from_staff_arrive(line, photo):
    for name, content in {"caneca.jpg": photo, "Nota fiscal nº 1.pdf": INVOICE}.items():
        form = {"files": {"file": (name, content)}, "data": {"text": "Teste do Balie"}}
        sent = line.desk.json("POST", f"{line.path}/files", **form)
        assert line.arrived(sent["id"])["attachment"]["filename"] == name


def test_an_approved_template_is_listed_and_arrives_and_another_is_refused(line):
    listed = line.desk.items("/v1/whatsapp/templates")
    template = next((each for each in listed if each["name"] == line.account.template), None)
    assert template, f"The account offers only {[each['name'] for each in listed]}."
    values = dict.fromkeys(template["parameter_names"], "1234")
    chosen = {"name": template["name"], "language": template["language"], "parameters": values}
    request = {"channel": "whatsapp", "customer": {"phone": f"+{line.customer.phone}"}}

    started = line.desk.json("POST", "/v1/conversations", json=request | {"template": chosen})

    assert "{{" not in line.arrived(started["message_id"])["text"]
    unknown = request | {"template": chosen | {"name": "balie_has_no_such_template"}}
    assert line.desk.post("/v1/conversations", json=unknown).status_code == 422


async def test_a_token_that_is_not_valid_is_known_for_what_it_is(line):
    client = CloudApiClient()
    try:
        assert "+" in await client.describe_number(line.number)
        with pytest.raises(MetaError) as refused:
            await client.describe_number(replace(line.number, token="not-a-token"))
    finally:
        await client.close()
    assert "token" in refusal_for(refused.value.code).reason
