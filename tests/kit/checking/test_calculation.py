import pytest
from hypothesis import given
from hypothesis import strategies as st

from balie_kit.checking.calculation import BadExpression, calculate
from tests.kit.checking.verdicts import verdict


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("2 * 59.90 + 19.90", "139.70"),
        ("0.1 + 0.2", "0.30"),
        ("(250 - 50) × 15 / 100", "30"),
        ("100 / 3", "33.3333"),
        ("-5 + 2", "-3"),
        ("2026-12-28 + 7 days", "2027-01-04"),
        ("2027-01-31 + 1 month", "2027-02-28"),
        ("2026-12-31 + 2 business days - 1 day", "2027-01-03"),
        ("2027-01-04 - 1 working day", "2027-01-01"),
        ("2026-12-31T22:30 + 48 hours", "2027-01-02T22:30"),
        ("2027-01-04 - 2026-12-28", "7 days"),
    ],
)
def test_amounts_and_dates_are_worked_out_exactly(expression, result):
    assert calculate(expression)["result"] == result


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("2 * 59,90", "point for decimals"),
        ("250 - 10%", "% sign"),
        ("9 ** 9 ** 9", "only numbers"),
        ("abs(1)", "only numbers"),
        ("", "only numbers"),
        ("1 / 0", "divides by zero"),
        ("99999999 * 99999999", "out of range"),
        ("9999-12-31 + 1 day", "out of range"),
        ("2027-02-30 + 1 day", "days that exist"),
        ("28/12/2026 + 7", "YYYY-MM-DD"),
        ("2026-12-28 + 7", "YYYY-MM-DD"),
        ("2026-12-28 + 36 hours", "time of day"),
        ("1+" * 200 + "1", "too long"),
    ],
)
def test_a_bad_expression_is_refused_with_its_cause(expression, cause):
    with pytest.raises(BadExpression, match=cause):
        calculate(expression)


PIECES = ["1", "0", "59.9", ".", "(", ")", "+", "-", "*", "/", " ", "2027-01-04", " days", "T10:00"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_expression_breaks_the_tool_or_proves_an_amount_out_of_nothing(expression):
    try:
        result = calculate(expression)
    except BadExpression:
        return
    assert verdict("Custa R$ 59,90.", tool_results=[result]) == "blocked"
