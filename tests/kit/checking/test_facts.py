from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from balie_contracts.rag import Passage
from balie_evals.checker_errors import CASES, fact_outcomes
from balie_kit.checking import Draft, Evidence, check_reply
from balie_kit.checking.figures.numerals import find_numerals

LOCALES = {"pt": "pt_BR", "nl": "nl_NL", "es": "es_ES", "en": "en_US"}
languages = st.sampled_from(sorted(LOCALES))
amounts = st.decimals("0.01", "9999999", places=2)
days = st.dates(date(2000, 1, 1), date(2060, 1, 1))


def faults(reply, lang, evidence):
    found = check_reply(Draft(reply, [], []), lang, evidence)
    return found.problems + [doubt.repair for doubt in found.doubts]


def says(text, lang=None):
    return Evidence([Passage(document_id="d", title="", text=text, score=1, lang=lang)])


def test_every_labelled_reply_is_judged_as_labelled():
    outcomes = list(fact_outcomes(CASES / "facts.yaml"))
    assert outcomes
    assert [outcome for outcome in outcomes if outcome.wrong] == []


@given(amounts, st.sampled_from(["BRL", "EUR", "USD"]), languages, languages)
def test_an_amount_is_compared_by_value_across_locales(amount, currency, source, lang):
    def written(value, language):
        return format_currency(value, currency, locale=LOCALES[language])

    record = Evidence(tool_results=[{"total": str(amount), "currency": currency}])
    for evidence in (says(written(amount, source), source), record):
        assert faults(written(amount, lang), lang, evidence) == []
        assert faults(written(amount + Decimal("0.01"), lang), lang, evidence)
        assert faults(written(amount * 100, lang), lang, evidence)


@given(days, days, languages, st.sampled_from(["short", "medium", "long", "full"]))
def test_a_date_is_compared_by_value_across_locales(day, other, lang, style):
    evidence = Evidence(tool_results=[{"delivered": day.isoformat()}])
    assert faults(format_date(day, style, LOCALES[lang]), lang, evidence) == []
    assert bool(faults(format_date(other, "long", LOCALES[lang]), lang, evidence)) == (other != day)


@pytest.mark.parametrize("form", ["%H:%M", "%Hh%M", "%H.%M uur", "%I:%M %p", "%I.%M%p"])
def test_a_time_is_compared_by_value_at_every_hour(form):
    for hour in range(24):
        moment = datetime(2027, 3, 9, hour, 45, tzinfo=UTC)
        evidence = Evidence(tool_results=[moment.isoformat()])
        assert faults(moment.strftime(form), "pt", evidence) == [], hour
        for wrong in (moment.replace(minute=9), moment.replace(hour=(hour + 12) % 24)):
            assert faults(wrong.strftime(form), "pt", evidence), wrong


@pytest.mark.parametrize(
    ("lang", "words", "values"),
    [
        ("pt", "dois mil trezentas e quarenta e uma", [2341]),
        ("pt", "entre vinte e trinta", [20, 30]),
        ("pt", "dois e tres", [2, 3]),
        ("pt", "dos pedidos", []),
        ("es", "ciento treinta y dos", [132]),
        ("es", "un millon doscientos mil", [1_200_000]),
        ("nl", "tweeduizend driehonderdtweeentwintig", [2322]),
        ("nl", "honderden klanten", [100]),
        ("en", "one hundred and twenty-five thousand", [125_000]),
        ("en", "two and a half", [Decimal("2.5")]),
    ],
)
def test_number_words_are_read(lang, words, values):
    assert [min(numeral.values) for numeral in find_numerals(words, lang)] == values


def test_a_problem_quotes_the_figure_once_and_says_where_it_came_from():
    evidence = Evidence(customer_texts=["paguei R$ 80"])
    from_customer, invented = faults("São R$ 80,00 em três dias, três dias.", "pt", evidence)
    assert '"R$ 80,00" comes only from the customer' in from_customer
    assert '"três dias" is in no passage' in invented


def test_a_regional_or_unknown_language_tag_is_accepted():
    assert faults("R$ 1.299", "pt-BR", says("R$ 1.299,00", "pt-BR")) == []
    assert faults("30 Tage", "de", says("30 Tage", "de")) == []


PIECES = "1 0 12 31 2027 000 . , - / : % R$ € h x de mil e a may dias http:// @ ( ) + ? \n ٣ ½ İ"
noise = st.lists(st.sampled_from([*PIECES.split(" "), " ", " "]), max_size=25).map("".join)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | noise | st.datetimes().map(str),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.sampled_from(["total", "items", "price", "quantity", "days"]), inner)
    ),
    max_leaves=8,
)


@given(noise | st.text(), json_values, languages)
def test_a_reply_copied_from_its_evidence_passes(text, result, lang):
    evidence = Evidence(
        says(text, lang).passages, now=datetime(2027, 1, 1, tzinfo=UTC), tool_results=[result]
    )
    assert faults(text, lang, evidence) == []
    assert faults("R$ 98765,43", "pt", evidence)


@pytest.mark.parametrize("unit", ["9", "1 ", "1.", "a-", "a.", "mil ", "R$ 1,", "(1)", "_", "1:"])
def test_a_long_repetitive_message_is_read_to_the_end(unit):
    evidence = Evidence(customer_texts=[unit * 4000 + " ORD-1042"])
    assert faults("O pedido ORD-1042.", "pt", evidence) == []
