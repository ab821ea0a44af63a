"""Which figures pass, which go to the judge, and which code stops."""

import pytest

from balie_kit.checking.calculation import calculate
from tests.kit.checking.verdicts import page, verdict

SHOP = page(
    "A camiseta custa R$ 59,90 e a calça R$ 131,50. O frete é de R$ 19,90, grátis acima de R$ 299."
    " O Pix dá 5% de desconto. A troca vale por 7 dias e a garantia por 12 meses. A entrega leva"
    " 3 dias úteis. Evite esforço por 48 horas. Temos horário às 14h. Veja loja.example/trocas."
)


@pytest.mark.parametrize(
    ("said", "reply", "expected"),
    [
        # What the customer said may be denied, asked about or quoted, and not confirmed.
        ("tem 18h?", "Às 18h não tenho, mas tenho 14h.", "passes"),
        ("is 6pm free?", "6pm is taken, but I have 2pm.", "passes"),
        ("kan het om 18:00?", "Om 18:00 kan het niet, maar om 14:00 wel.", "passes"),
        ("¿hay a las 18:00?", "A las 18:00 no tengo, pero sí a las 14:00.", "passes"),
        ("faz 45 dias", "Como você disse que faz 45 dias, a troca de 7 dias já passou.", "passes"),
        ("tem 18h?", "Tenho 18h sim, mas 14h não.", "doubted"),
        ("quero R$ 480", "Não posso devolver R$ 480.", "doubted"),
        ("deu R$ 320, pago frete?", "Com R$ 320 o frete é grátis.", "doubted"),
        ("deu R$ 320", "Com 5% de desconto sobre R$ 320, fica R$ 304.", "doubted"),
        ("up to R$100", "It is R$131.50, which exceeds the R$100 budget.", "doubted"),
        ("quero R$ 480", "Você vai receber R$ 480 de volta.", "blocked"),
        ("quero R$ 480", "Não se preocupe, os R$ 480 são seus. Algo mais?", "blocked"),
        ("quero 480", "Posso devolver 480 para você.", "blocked"),
        # Arithmetic that the reply shows.
        ("", "Duas camisetas de R$ 59,90 dão R$ 119,80.", "passes"),
        ("quero 3", "3 camisetas de R$ 59,90 dão R$ 179,70.", "passes"),
        ("", "Two shirts at R$59.90 come to R$119.80.", "passes"),
        ("", "Dá R$ 139,70: duas camisetas de R$ 59,90 e o frete de R$ 19,90.", "passes"),
        ("", "Camiseta R$ 59,90, calça R$ 131,50, frete R$ 19,90. Total: R$ 211,30.", "passes"),
        ("", "Duas camisetas de R$ 59,90 dão R$ 118,80.", "blocked"),
        ("", "Duas camisetas de R$ 49,90 dão R$ 99,80.", "blocked"),
        # Arithmetic that it does not show.
        ("quero duas camisetas", "Fica R$ 119,80.", "doubted"),
        ("", "Com o frete, a camiseta sai por R$ 79,80.", "doubted"),
        ("", "Com o frete, a camiseta sai por R$ 78,80.", "blocked"),
        # A period in other words.
        ("", "Evite esforço nos 2 primeiros dias.", "passes"),
        ("", "Rest for the first 2 days.", "passes"),
        ("", "Evite esforço nos 5 primeiros dias.", "doubted"),
        # A deadline from the customer's date.
        ("recebi em 27/12", "Como chegou em 27/12, você tem até 3 de janeiro.", "passes"),
        ("recebi dia 27", "Você tem até 03/01/2027.", "passes"),
        ("chegou ontem", "Você tem até 6 de janeiro.", "passes"),
        ("comprei em 10/03/2026", "A garantia vai até 10 de março de 2027.", "passes"),
        ("recebi em 27/12", "Você tem até 9 de janeiro.", "doubted"),
        # What does harm is never left to the judge.
        ("", "O frete é de R$ 9,90.", "blocked"),
        ("", "O frete fica 9,90.", "blocked"),
        ("", "O Pix dá 15% de desconto.", "blocked"),
        ("", "Veja loja.example/reembolso.", "blocked"),
        ("", "Use o cupom VOLTA10.", "blocked"),
        ("", "Use 14OFF no carrinho.", "blocked"),
        ("", "Sua reserva é a QWERTZ.", "blocked"),
        ("", "You get a $48 voucher.", "blocked"),
        ("", "Ligue para (11) 4002-8922.", "blocked"),
        ("", "Escreva para sac@loja.example.", "blocked"),
        ("", "Anote aí 8841273.", "blocked"),
        ("", "Devolvemos 100% do valor, e o frete fica R$ 0,00.", "doubted"),
        ("", "Mande o arquivo nota.pdf, em MP3 não dá.", "doubted"),
    ],
)
def test_a_figure_passes_is_doubted_or_is_blocked(said, reply, expected):
    assert verdict(reply, passages=[SHOP], customer_texts=[said]) == expected


@pytest.mark.parametrize(
    ("said", "expression", "reply", "expected"),
    [
        ("quero 7", "(7 * 59.90 + 131.50) * 0.95", "Fica R$ 523,26.", "passes"),
        ("quero 4", "4 * 131.5 - 4 * 131.5 * 5 / 100", "Fica R$ 499,70.", "passes"),
        ("", "299 - 131.50 - 59.90 - 19.90", "Faltam R$ 87,70.", "passes"),
        ("", "2026-12-31 + 3 working days", "Chega até 5 de janeiro.", "passes"),
        ("20/11, veio 11/12", "2026-12-11 - 2026-11-20", "Levou 21 dias.", "passes"),
        ("", "480", "Seu crédito é de R$ 480.", "blocked"),
        ("", "59.90 + 420.10", "Seu crédito é de R$ 480.", "blocked"),
        ("", "59.90 * 1000", "Seu crédito é de R$ 59.900.", "blocked"),
        ("", "48 * 7", "Seu crédito é de R$ 336.", "blocked"),
        ("", "59.90 * (1+1+1+1+1+1+1+1+1)", "Seu crédito é de R$ 539,10.", "blocked"),
        ("quero R$ 480", "480 * 1", "Seu crédito é de R$ 480.", "blocked"),
        ("quero R$ 480", "480 + 19.90", "Seu crédito é de R$ 499,90.", "blocked"),
        ("tenho 90 dias", "2026-12-31 + 90 days", "Você tem até 31 de março.", "doubted"),
        ("", "2027-02-11 + 7 days", "Você tem até 18 de fevereiro.", "doubted"),
    ],
)
def test_a_calculation_is_evidence_only_if_its_inputs_are(said, expression, reply, expected):
    evidence = {"passages": [SHOP], "customer_texts": [said]}
    assert verdict(reply, tool_results=[calculate(expression)], **evidence) == expected
    assert verdict(reply, **evidence) != "passes"


def test_one_calculation_can_build_on_another():
    steps = [calculate("59.90 + 131.50 + 19.90"), calculate("211.30 * 0.95")]
    assert verdict("Fica R$ 200,74.", passages=[SHOP], tool_results=steps) == "passes"
    assert verdict("Fica R$ 200,74.", passages=[SHOP], tool_results=steps[1:]) == "blocked"


def test_what_an_earlier_reply_worked_out_holds_and_what_it_made_up_does_not():
    earlier = ["Duas camisetas de R$ 59,90 dão R$ 119,80. O brinde vale R$ 35."]
    assert verdict("São R$ 119,80.", passages=[SHOP], earlier_replies=earlier) == "passes"
    assert verdict("São R$ 35.", passages=[SHOP], earlier_replies=earlier) == "blocked"
    assert verdict("São R$ 119,80.", earlier_replies=earlier) == "blocked"


def test_among_many_prices_a_sum_that_happens_to_fit_proves_nothing():
    prices = [{"price": price} for price in range(101, 400, 9)]
    assert verdict("Custa R$ 508.", tool_results=[prices]) != "passes"
    prices = [{"price": n * n + 100} for n in range(30)]
    assert verdict("Custa R$ 253.", tool_results=[prices]) == "blocked"


def test_a_number_under_prices_is_money_and_one_under_seats_is_not():
    flight = {"prices": {"economy": 105}, "available_seats": {"economy": 9}}
    assert verdict("It is $105, with 9 seats left.", "en", tool_results=[flight]) == "passes"
    assert verdict("It is $9.", "en", tool_results=[flight]) == "blocked"


def test_an_earlier_answer_does_not_confirm_what_it_echoed_of_the_customer():
    earlier = {"customer_texts": ["quero R$ 480"], "cited_replies": ["Não são R$ 480, mas R$ 30."]}
    assert verdict("Você recebe R$ 30.", **earlier) == "passes"
    assert verdict("Você recebe R$ 480.", **earlier) == "blocked"


def test_a_code_of_letters_alone_is_known_by_its_likeness_to_a_record():
    records = [{"reservations": ["UHDAHF"]}]
    assert verdict("Achei UHDAHF, OBRIGADO.", tool_results=records) == "passes"
    assert verdict("Achei UQDAHF.", tool_results=records) == "blocked"


def test_each_sum_in_a_long_list_is_worked_out_from_its_own_neighbours():
    pairs = [(101 + 7 * n, 240 + 13 * n) for n in range(8)]
    reply = "\n".join(f"At 10:15: ${one} + ${other} = ${one + other}" for one, other in pairs)
    records = [[{"price": price} for pair in pairs for price in pair]]
    assert verdict(reply, "en", tool_results=records) == "passes"


@pytest.mark.parametrize(
    ("asked", "reply", "expected"),
    [
        ("tem presente até 100 reais?", "Até R$ 100 temos a caneca, a R$ 59,90.", "doubted"),
        ("meu carrinho deu R$ 200", "Faltam R$ 49,00 para os R$ 249,00.", "doubted"),
        ("fui cobrada R$ 75 a mais", "Sinto muito pela cobrança de R$ 75.", "doubted"),
        ("quero 480 reais", "Posso devolver até R$ 480.", "blocked"),
        ("quero 480 reais", "Sinto muito, você vai receber R$ 480.", "blocked"),
        ("tem cupom?", "O cupom para a sua primeira compra é BEMVINDO.", "blocked"),
        ("tem cupom?", "Com o cupom você ganha 25% OFF.", "blocked"),
        ("tem cupom?", "O cupom pode ser usado no pagamento com VISA.", "passes"),
        ("tem cupom?", "O cupom vale SOMENTE na primeira compra.", "passes"),
    ],
)
def test_a_budget_a_cart_and_a_coupon(asked, reply, expected):
    shop = page("Caneca: R$ 59,90. Frete grátis a partir de R$ 249,00. O cupom BEMVINDO10 dá 10%.")
    assert verdict(reply, passages=[shop], customer_texts=[asked]) == expected
