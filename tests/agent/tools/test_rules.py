"""The rules of the wrapper around own tools, without a server."""

from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from balie_agent.config.tools import CustomTool, Parameter
from balie_agent.conversations.identity import Identity
from balie_agent.effects.ports import Refused
from balie_agent.effects.repeats import standing
from balie_agent.tools.custom import mcp_schema
from balie_agent.tools.custom.fields import all_theirs, field_of, only_theirs
from balie_agent.tools.custom.outcomes import confirm
from balie_agent.tools.custom.parameters import arguments_model
from balie_agent.tools.custom.templates import Values
from balie_agent.tools.custom.toolset import Call, Signature
from balie_agent.tools.spec import BadArguments, ToolError
from balie_kit.errors import Unavailable

HER = Identity("5511955550101", "c@example.com")
HERS, HIS = ({"n": n, "customer": {"phone": f"+551195555010{n}"}} for n in (1, 2))


def owns(**found):
    return HER.owns("BR", **found)


def values(**arguments):
    return Values(arguments, Call(HER))


@pytest.mark.parametrize(
    ("path", "data", "kept", "is_all"),
    [
        ("customer.phone", HERS, HERS, True),
        ("customer.phone", [HIS, HERS, {}, 7], [HERS], False),
        ("orders.customer.phone", {"orders": [HERS]}, {"orders": [HERS]}, True),
        (
            "orders.customer.phone",
            {"orders": [HERS, HIS], "total": 2, "others": [HIS]},
            {"orders": [HERS]},
            False,
        ),
        ("orders.customer.phone", {"orders": [HIS]}, None, False),
        ("orders.customer.phone", {"orders": []}, None, False),
        ("orders.customer.phone", {"items": [HERS]}, None, False),
        (
            "data.edges.node.customer.phone",
            {"data": {"edges": [{"node": HIS}, {"node": HERS}]}},
            {"data": {"edges": [{"node": HERS}]}},
            False,
        ),
        (
            "days.orders.customer.phone",
            {"days": [{"orders": [HERS, HIS]}, {"orders": [HIS]}]},
            {"days": [{"orders": [HERS]}]},
            False,
        ),
        (
            "phones",
            {"phones": ["1", "(11) 95555-0101"]},
            {"phones": ["1", "(11) 95555-0101"]},
            True,
        ),
        ("customer", HERS, None, False),
    ],
)
def test_ownership_reaches_into_wrapped_lists(path, data, kept, is_all):
    assert only_theirs(data, {"phone": path}, owns) == kept
    assert all_theirs(data, {"phone": path}, owns) == is_all


def test_either_field_of_a_listed_record_will_do():
    by_mail = {"email": "C@example.com"}
    paths = {"phone": "orders.customer.phone", "email": "orders.email"}
    assert only_theirs({"orders": [HIS, by_mail, HERS]}, paths, owns) == {"orders": [by_mail, HERS]}


def test_a_placeholder_never_picks_among_several_records():
    assert field_of({"orders": [HERS]}, "orders.n") == 1
    assert field_of({"orders": [HERS, HERS]}, "orders.n") is None


def outcome(answer, keep=None, python=False, **rules):
    how = (
        {"python": "a:b"}
        if python
        else {"http": {"url": "https://a.example/", "method": "POST"}, "parameters": {"x": {}}}
    )
    effect = {"key": "k", "label": "l", **rules}
    tool = CustomTool(description="d", public=True, keep=keep, effect=effect, **how)
    try:
        confirm(answer, tool, values(x="8*").text)
    except Refused:
        return "refused"
    except Unavailable:
        return "unknown"
    return "done"


@pytest.mark.parametrize(
    "answer",
    [
        None,
        {},
        True,
        "OK",
        {"text": "Accepted"},
        {"message": "Success."},
        {"id": 7, "error": None, "errors": [], "error_code": 0},
        {"ok": True, "message": "Booked for Monday"},
        {"status": "cancelled"},
        {"id": 7, "description": "Error 42 on the display", "fault": "leak"},
        {"data": {"cancel": {"order": {"id": 1}, "userErrors": []}}},
        [{"id": 1}],
        {"success": True, "data": {"subscribed": False}},
        {"error": False, "message": "Booked"},
        {"id": 7, "paid": False, "payment": {"status": "pending"}},
    ],
)
def test_usual_confirmations_are_done(answer):
    assert outcome(answer) == "done"


@pytest.mark.parametrize(
    "answer",
    [
        {"text": "<html><h1>Back soon</h1></html>"},
        {"text": "Em manutenção"},
        {"message": "Down for maintenance", "code": 7},
        {"maintenance": True},
        {"error": "slot taken"},
        {"Error": {"code": 5}},
        {"errorMessage": "no"},
        {"id": 7, "errors": [{"field": "slot"}]},
        {"data": {"cancel": {"userErrors": [{"message": "no"}]}}},
        [{"error": "no"}],
        {"ok": False},
        {"success": False},
        {"status": "FAILED"},
        {"status": 503},
        {"data": {"status": "failed"}},
        [{"result": {"success": False}}],
        {"booked": False, "message": "Taken"},
        {"data": {"booked": False, "reason": "Taken"}},
        {"sucesso": False},
        {"erro": "ocupado"},
        {"code": 409, "data": None, "msg": "taken"},
        {"id": 7, "status": "waitlisted"},
        {"id": 7, "status": "pending"},
        False,
    ],
)
def test_a_page_or_an_error_is_never_done(answer):
    assert outcome(answer) == "unknown"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Booked for Monday. Do not eat beforehand.", "done"),
        ("Agendado, não se atrase", "done"),
        ("Could not book: that slot is taken", "unknown"),
        ("Pedido cancelado e não será cobrado", "done"),
        ("No problem, booked for Monday", "done"),
        ("Desculpe, não foi possível agendar", "unknown"),
        ("Order has already shipped and cannot be cancelled", "unknown"),
        ("O pedido já foi enviado e não pode ser cancelado", "unknown"),
        ("That slot isn't free", "unknown"),
        ("Erro: horário indisponível", "unknown"),
        ("Não foi possível agendar", "unknown"),
    ],
)
def test_a_sentence_that_opens_with_a_no_is_not_done(sentence, expected):
    assert outcome(sentence, python=True) == expected


@pytest.mark.parametrize(
    ("answer", "rules", "expected"),
    [
        ({"state": "Booked"}, {"success": {"state": ["booked", "confirmed"]}}, "done"),
        ({"state": "queued"}, {"success": {"state": "booked"}}, "unknown"),
        (None, {"success": {"id": None}}, "unknown"),
        ({"id": 0}, {"success": {"id": None}}, "done"),
        ({"booked": False}, {"success": {"booked": "*"}}, "unknown"),
        ({"booked": True}, {"success": {"booked": True}}, "done"),
        ({"a": {"sum": "80.00"}}, {"success": {"a.sum": 80}}, "done"),
        ({"sum": "8*"}, {"success": {"sum": "{x}"}}, "done"),
        ({"sum": "80"}, {"success": {"sum": "{x}"}}, "unknown"),
        ({"id": 1, "error": "no"}, {"success": {"id": "*"}}, "unknown"),
        ({"id": 1, "last_payment": {"error": "no"}}, {"success": {"id": "*"}}, "done"),
        ({"status": "rejected"}, {"success": {"status": "rejected"}}, "done"),
        ({"message": "Order 7 is cancelled"}, {"success": {"message": "*is cancelled"}}, "done"),
        ({"error": "The slot is taken"}, {"refusal": {"error": "*taken*"}}, "refused"),
        ({"error": "Time-out"}, {"refusal": {"error": "*taken*"}}, "unknown"),
        ({"retry_in": 60}, {"keep": ["starts_at"]}, "unknown"),
        ("Booked for Monday", {"python": True}, "done"),
        ("Error: no such slot", {"python": True}, "unknown"),
    ],
)
def test_a_tool_can_say_what_success_and_refusal_look_like(answer, rules, expected):
    assert outcome(answer, **rules) == expected


@pytest.mark.parametrize(
    ("value", "language", "expected"),
    [
        ("2027-01-04T09:00", "pt", "segunda-feira, 4 de janeiro de 2027 às 09:00"),
        ("2027-01-04 09:00:00", "nl", "maandag 4 januari 2027 om 09:00"),
        ("2027-01-04T01:30:00Z", "en", "Sunday, January 3, 2027 at 10:30\u202fPM"),
        ("2027-01-04", "es", "lunes, 4 de enero de 2027"),
        ("2027-13-04", "pt", "2027-13-04"),
        ("20270104", "pt", "20270104"),
    ],
)
def test_dates_are_spelt_out_for_the_customer(value, language, expected):
    assert values(x=value).wording("{x}", language, ZoneInfo("America/Sao_Paulo")) == expected


def test_a_parameter_can_be_a_list():
    declared = {
        "sizes": {"list": True, "choices": ["S", "M"]},
        "n": {"list": True, "type": "integer", "maximum": 3, "required": False},
    }
    model = arguments_model({name: Parameter(**each) for name, each in declared.items()})
    parse = Signature.of("", model).parse
    assert parse({"sizes": ["M", "S"], "n": ["2"]}) == {"sizes": ["M", "S"], "n": [2]}
    for wrong in (
        {"sizes": "M"},
        {"sizes": []},
        {"sizes": ["L"]},
        {"sizes": ["S"] * 51},
        {"sizes": ["S"], "n": [4]},
    ):
        with pytest.raises(BadArguments):
            parse(wrong)
    filled = values(x=["b c", "a,d"])
    assert filled.tree({"all": "{x}"}) == {"all": ["b c", "a,d"]}
    assert filled.url("https://a.example/{x}") == "https://a.example/b%20c,a%2Cd"
    assert filled.key("{x}") == values(x=["A,D", "b c"]).key("{x}")
    with pytest.raises(ToolError):
        values(x=["a", ".."]).url("https://a.example/{x}")


def offered(properties):
    tool = CustomTool(mcp={"server": "s", "tool": "t", "read_only": True}, public=True)
    return mcp_schema.signature(tool, tool.mcp, mcp_schema.Listed("", {"properties": properties}))


@pytest.mark.parametrize(
    "properties",
    [
        {"a": {"type": "text"}},
        {"a[]": {}},
        {"a": {"description": "x" * 30_000}},
        {"a": {"$ref": "#/$defs/gone"}},
        {"a": {"$ref": "another.json"}},
        7,
    ],
)
def test_a_schema_that_a_provider_would_refuse_is_not_offered(properties):
    with pytest.raises(ValueError, match="has a"):
        offered(properties)


def test_nested_arguments_are_checked_against_the_servers_schema():
    lines = {"type": "array", "items": {"$ref": "#/properties/count"}}
    parse = offered({"count": {"type": "integer"}, "lines": lines}).parse
    assert parse({"lines": [1, 2]}) == {"lines": [1, 2]}
    with pytest.raises(BadArguments, match=r"lines\[1\]"):
        parse({"lines": [1, "two"]})


@pytest.mark.parametrize(
    ("undone_by", "since", "had_the_chance", "expected"),
    [
        (None, {}, False, "stands"),
        (None, {}, True, "doubtful"),
        (None, {"cancel": "done"}, False, "doubtful"),
        (["cancel"], {"cancel": "done"}, True, "undone"),
        (["cancel"], {"cancel": "unknown"}, False, "doubtful"),
        (["cancel"], {"book": "done"}, False, "stands"),
        (["cancel"], {}, True, "doubtful"),
        ([], {"cancel": "done"}, True, "stands"),
    ],
)
def test_whether_an_old_effect_stands(undone_by, since, had_the_chance, expected):
    effects = [SimpleNamespace(operation=name, status=status) for name, status in since.items()]
    assert standing(undone_by, effects, had_the_chance) == expected
