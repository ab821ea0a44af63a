import pytest

from balie_agent.agent.phrases import asks_for_person
from balie_kit.small_talk import small_talk


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Oi", "greeting"),
        ("oiiii, bom dia! tudo bem?", "greeting"),
        ("Goedemiddag", "greeting"),
        ("hola buenas tardes", "greeting"),
        ("Hi there 👋", "greeting"),
        ("ok, muito obrigada!", "thanks"),
        ("Dank je wel", "thanks"),
        ("thank you so much", "thanks"),
        ("👍", "acknowledgement"),
        ("ok", "acknowledgement"),
        ("boa tardee", "greeting"),
        ("Bomm diaa pessoal", "greeting"),
        ("hellooo", "greeting"),
        ("blz obg", "thanks"),
        ("obrigdo", "thanks"),
        ("ah entendi, vou ver aqui", "acknowledgement"),
        ("ah oké, ik kijk even", "acknowledgement"),
        ("got it, I'll check", "acknowledgement"),
        ("ah vale, lo voy a pensar", "acknowledgement"),
        ("vou ver meu pedido onde?", None),
        ("é obrigatório?", None),
        ("como vai ser a entrega?", None),
        ("oi, qual o prazo?", None),
        ("ORD-1042", None),
        ("😡", None),
        ("vale presente", None),
        ("返品できますか", None),
    ],
)
def test_small_talk(text, kind):
    assert small_talk(text) == kind


@pytest.mark.parametrize(
    "text",
    [
        "atendente",
        "ATENDENTE por favor",
        "Oi, quero falar com um atendente",
        "Não, quero falar com uma pessoa",
        "não consigo falar com alguém de vocês",
        "me passa pra um humano",
        "quero falar com alguém que vai me ajudar",
        "quero falar com o gerente da minha conta",
        "como vou falar com um atendente?",
        "n consegui falar com atendente",
        "kan ik niet met een medewerker praten?",
        "não chegou quero falar com um atendente",
        "não resolveu nada quero um atendente",
        "my order did not arrive i want to talk to a person",
        "quero um atendente, por favor",
        "Falar com atendente",
        "me passa pra alguém de verdade",
        "não quero falar com robô",
        "quiero hablar con una persona",
        "agente",
        "necesito un asesor",
        "medewerker",
        "Ik wil een medewerker spreken",
        "kan ik met iemand praten?",
        "human",
        "Can I talk to a real person?",
        "I want a human",
        "this is useless. speak to someone please",
    ],
)
def test_a_request_for_a_person(text):
    assert asks_for_person(text)


@pytest.mark.parametrize(
    "text",
    [
        "não quero falar com atendente",
        "não, não quero falar com atendente",
        "n quero falar com atendente",
        "não é necessário falar com atendente",
        "No, I don't want to talk to a person",
        "no hace falta hablar con un agente",
        "Nee, ik hoef geen medewerker te spreken",
        "ik wil niet met een medewerker praten",
        "do I need to speak to someone to cancel?",
        "acabei de falar com um atendente",
        "preciso falar com o gerente do meu banco",
        "dá para trocar sem falar com um atendente?",
        "o atendente disse que chegava hoje",
        "não quero a máquina",
        "outra pessoa pode receber o pedido?",
        "posso transferir para outra pessoa?",
        "¿puede recogerlo otra persona?",
        "I don't want to talk to a human",
        "Is it safe for human consumption?",
        "I need the agent to start on boot",
        "kan iemand anders het pakket ophalen?",
    ],
)
def test_a_mention_of_a_person_is_no_request(text):
    assert not asks_for_person(text)
