import pytest
from hypothesis import given
from hypothesis import strategies as st

from balie_evals.sampling.masking import Masker

MASKED = {
    "sou a CONCEICAO araujo, tudo bem?": "sou a [name], tudo bem?",
    "meu nome é pedro alves, e o prazo?": "meu nome é [name], e o prazo?",
    "Ik ben Jan van der Berg en ik wacht": "Ik ben [name] en ik wacht",
    "está a nombre de María del Carmen Ruiz": "está a nombre de [name]",
    "my wife Sarah ordered it. Regards,\nTom": "my wife [name] ordered it. Regards,\n[name]",
    "escreve pra Ana.b+x@exemplo.com.br.": "escreve pra [email].",
    "liga (11) 95555-0101 ou +31 6 5555 0104": "liga [phone] ou [phone]",
    "\u202a+55\xa011\xa095555\u20110101\u202c": "[phone]",
    "bel 06-55550104": "bel [phone]",
    "11955550101": "[number]",
    "06.55.55.01.04": "[number]",
    "CPF 123.456.789-09 ou cpf:12345678909": "CPF [cpf] ou cpf:[cpf]",
    "empresa 12.345.678/0001-95": "empresa [cnpj]",
    "mijn BSN is 1112.22.333": "mijn BSN is [bsn]",
    "naar NL91 ABNA 0417 1643 00 graag": "naar [iban] graag",
    "nl91abna0417164300": "[iban]",
    "ES91 2100 0418 4502 0005 1332 y DNI 12345678Z": "[iban] y DNI [id]",
    "card 4111 1111 1111 1111 cvv 123": "card [card] cvv [secret]",
    "minha senha é gato123": "minha senha é [secret]",
    "pix 123e4567-e89b-42d3-a456-426614174000": "pix [key]",
    "nasci em 03/04/1985": "nasci em [date]",
    "Rua das Flores, 123, apto 45 - CEP 01310-100": "[address] - CEP [postcode]",
    "av. paulista 1000 bloco b": "[address]",
    "moro na Rua Augusta e quero trocar": "moro na [address] e quero trocar",
    "Calle 5 de Mayo #12, CP 06000": "[address], CP [postcode]",
    "Kerkstraat 12b, 1017 GC Amsterdam": "[address], [postcode] Amsterdam",
    "kerkstraat 12 1017gc": "[address] [postcode]",
    "send it to 221b Baker Street, NW1 6XE": "send it to [address], [postcode]",
    "veja https://loja.example/p?email=a@b.co, ok": "veja [link], ok",
    "rastreio RA555011048BR": "rastreio RA[number]BR",
    "sou o cliente c-77812": "sou o cliente [id]",
}
KEPT = [
    "O pedido ORD-1042 de R$ 1.435,20 chegou em 12/03/2026 às 14:30?",
    "comprei 2 xícaras de 180 ml por 89.90 - 19.90 em 2026-03-12",
    "esqueci minha senha e não consigo entrar",
    "my password is not working, I am waiting",
    "is de bestelling al onderweg 3 dagen later?",
    "past er 1000 ml in de kan?",
    "a chaleira é 110V ou 220V?",
]


def mask(text):
    return Masker(["Conceição de Araújo"], ["c-77812"]).mask(text)


@pytest.mark.parametrize("text", MASKED)
def test_personal_details_are_masked(text):
    assert mask(text) == MASKED[text]


@pytest.mark.parametrize("text", KEPT)
def test_what_a_question_is_about_is_kept(text):
    assert mask(text) == text


def test_a_name_given_later_is_masked_earlier_too():
    masker = Masker([])
    masker.learn_from("me llamo Iñaki")
    assert masker.mask("el pedido de inaki") == "el pedido de [name]"


@given(st.lists(st.from_regex(r"[0-9]{3,4}", fullmatch=True), min_size=3, max_size=5), st.data())
def test_no_digit_of_a_long_number_is_left(groups, data):
    number = data.draw(st.sampled_from(["", " ", "-", ".", " - "])).join(groups)
    assert not any(map(str.isdigit, mask(f"anota {number} por favor")))
