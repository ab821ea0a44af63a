"""Options to tap, as quote mode offers them."""

import pytest

from balie_agent.channels.whatsapp.parts import compose, request_body
from balie_agent.channels.whatsapp.tables import MessagePart
from balie_agent.config.accounts import Account
from balie_agent.schema.conversations import Conversation, Message
from tests.fakes.meta_rules import parse
from tests.fakes.webhooks import message
from tests.support.whatsapp import Phone

LONG = "Como faço para trocar um produto que comprei na loja física e chegou com defeito?"


def sent_for(labels, body="Qual destes?"):
    choices = {"body": body, "button": "Ver todas as opções disponíveis", "labels": labels}
    offer = Message(id=7, author="bot", kind="text", text="1. …", details={"choices": choices})
    [(kind, text)] = compose(offer, Account(), Conversation(language="pt"))
    part = MessagePart(id="part_1", attempts=1, kind=kind, text=text)
    return parse(request_body(part, offer, {"to": "+5511955550101"}))


def test_long_labels_fit_metas_limits_and_stay_apart():
    labels = ["Frete", LONG, LONG + " E depois?", "😀" * 40, "Prazo\nde troca"]

    short, first, second, _, broken = sent_for(labels).interactive.action.sections[0].rows

    assert (short.title, short.description, broken.title) == ("Frete", "", "Prazo de troca")
    assert first.title != second.title and first.description.startswith(LONG[:60])


@pytest.mark.parametrize(("labels", "body"), [(["a"] * 11, "?"), (["a"], "x" * 1025), ([" "], "?")])
def test_what_no_list_can_hold_goes_as_numbered_text(labels, body):
    assert sent_for(labels, body).text.body == "1. …"


def test_a_tap_says_its_whole_label_and_only_in_its_own_conversation(own_desk):
    desk = own_desk(model=False)
    phone, other = Phone(desk), Phone(desk)
    phone.ask("meu pedido veio errado e agora")
    offer = phone.last_out()
    row = phone.received[0].body["interactive"]["action"]["sections"][0]["rows"][0]

    for each in (phone, other):
        each.post(message, "interactive", {"type": "list_reply", "list_reply": row})

    assert "Fonte:" in phone.replies()[-1]
    tap = phone.messages(author="customer")[-1]
    assert tap.text == offer.details["choices"]["labels"][0]
    assert tap.details["choice"] == {"number": 1, "message_id": offer.id}
    assert "choice" not in other.messages()[0].details
