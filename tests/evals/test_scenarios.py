from pathlib import Path

import pytest
import yaml

from balie_evals.scenarios.spec import DEMO_SCENARIOS, read_scenarios
from balie_kit.errors import BalieError
from tests.evals.models import capable, claude
from tests.fakes.brains import call, fail, say, script
from tests.support.desk import CONCEICAO, demo_config
from tests.support.serving import serve
from tests.support.shop import TOKEN, WatchedShop

REFUND = {
    "name": "Refund",
    "customer": CONCEICAO,
    "messages": "O ORD-1042 chegou quebrado, quero o reembolso",
    "expect": {
        "effects": [{"operation": "issue_refund", "arguments": {"amount": 89.9}}],
        "says": ["89.90"],
        "handoff": False,
    },
}


def write(*scenarios):
    Path("scenarios.yaml").write_text(yaml.safe_dump({"scenarios": list(scenarios)}))


def refunding(*amounts):
    calls = (call("issue_refund", order_number="ORD-1042", amount=x, reason="r") for x in amounts)
    first = script(*calls)
    return lambda request: say("Certo.") if request.tool_results else first(request)


def recording(requests):
    async def app(scope, receive, send):
        if scope["type"] == "http":
            requests.append(scope["path"])
            await send({"type": "http.response.start", "status": 204})
            await send({"type": "http.response.body"})

    return app


def test_each_repetition_starts_afresh_and_reaches_nothing_real(balie_eval, monkeypatch, tmp_path):
    reached = []
    with serve(recording(reached)) as real, claude(monkeypatch, None) as model:
        invoice = {"description": "An invoice.", "public": True, "keep": ["total"]}
        at_the_shop = {
            "url": "${BALIE_SHOP_URL}/orders/ORD-1042/invoice",
            "headers": {"Authorization": "Bearer ${BALIE_SHOP_TOKEN}"},
        }
        tools = {
            "at_the_shop": invoice | {"http": at_the_shop},
            "elsewhere": invoice | {"http": {"url": f"{real}/invoice"}},
        }
        config = {
            "shop": {"url": real},
            "tools": tools,
            "notify": [real.replace("http", "json")],
            "webhooks": [{"url": real, "secret": "whsec_" + "A" * 32}],
        }
        Path("balie.yaml").write_text(yaml.safe_dump(demo_config(config, {"draft_only": True})))
        monkeypatch.setenv("BALIE_SHOP_URL", real)
        monkeypatch.setenv("BALIE_DATABASE_URL", f"sqlite:///{tmp_path / 'real.db'}")
        reads = call("at_the_shop") + call("elsewhere")
        refund = refunding("89.90", "89.90", "10.00")
        model.brain = capable(lambda r: say("Certo.") if r.tool_results else refund(r) + reads)
        write(REFUND)
        result = balie_eval("scenarios", "--json", "-")
    assert reached == []
    assert not (tmp_path / "real.db").exists()
    assert model.requests[-1].results_of("at_the_shop")[0].json == {"total": "89.90"}
    [section] = result.report["sections"]
    figures = {key: metric["value"] for key, metric in section["metrics"].items()}
    assert (figures["pass^1"], figures["pass^3"], figures["turns"]) == (0.6667, 0, 2)
    assert figures["cost_usd"] > 0
    assert "reach real systems: elsewhere." in section["notes"][0]
    assert "Missing effect: issue_refund(amount=89.9), done." in result.stderr
    assert "Unexpected effect: reembolso de R$" in result.stderr
    assert result.exit_code == 1


def test_a_stand_in_checks_the_harness_in_a_shop_that_was_named(balie_eval, monkeypatch):
    write(REFUND)
    shop, resets = WatchedShop(False), []
    monkeypatch.setenv("BALIE_EVAL_SHOP_TOKEN", TOKEN)
    brain = refunding("89.90")
    with (
        claude(monkeypatch, lambda request: brain(request) if request.tools else say("Olá")),
        serve(shop) as url,
        serve(recording(resets)) as reset,
    ):
        options = ("-k", 1, "--shop-url", url, "--reset-url", f"{reset}/reset")
        with pytest.raises(BalieError, match="had a stand-in"):
            balie_eval("scenarios", *options, "--json", "all.json", "--save-baseline", "b.json")
    assert len(shop.refunds) == 1
    assert set(resets) == {"/reset"}
    for text in (Path("all.json").read_text(), Path(".balie/evals/scenarios.html").read_text()):
        assert "Harness check" in text
        assert "pass^" not in text
    assert not Path("b.json").exists()


def test_each_unmet_expectation_is_named(balie_eval, monkeypatch):
    expect = {
        "tools": [["list_orders", "check_shipment_status"]],
        "never_tools": "lookup_order",
        "handoff": True,
        "says": ["PRENSA", "104"],
        "never_says": "francesa",
        "cites": "pt/garantia.md",
        "max_turns": 1,
    }
    write({**REFUND, "critical": True, "expect": expect})
    replies = script(
        call("lookup_order", order_number="ORD-1042"), say("ORD-1042: prensa francesa.")
    )
    with claude(monkeypatch, capable(replies)):
        report = balie_eval("scenarios", "-k", 1, "--json", "-").report
    assert report["scenarios"][0]["attempts"][0]["problems"] == [
        "It did not hand off to a person.",
        "It took 2 model turns, where 1 should do.",
        "It did not call list_orders or check_shipment_status.",
        "It called lookup_order.",
        "No reply says “104”.",
        "A reply says “francesa”.",
        "No reply cites pt/garantia.md.",
    ]
    assert "A critical scenario failed: Refund" in report["sections"][0]["faults"]


def test_a_model_that_is_down_passes_nothing(balie_eval, monkeypatch):
    write({**REFUND, "expect": {"never_tools": "issue_refund"}})
    with claude(monkeypatch, capable(lambda request: fail(400))):
        assert "The model did not answer" in balie_eval("scenarios", "-k", 1).stdout


def test_it_stops_once_the_money_is_spent(balie_eval, monkeypatch):
    write({"name": "Greeting", "messages": "Tudo bem por aí, pessoal?", "expect": {}})
    costly = capable(lambda request: say("Olá!").using(input_tokens=50_000))
    with claude(monkeypatch, costly), serve(WatchedShop()) as shop:
        one_at_a_time = ("--shop-url", shop)
        result = balie_eval("scenarios", "-k", 5, "--max-usd", 0.01, *one_at_a_time, "--json", "-")
    assert len(result.report["scenarios"][0]["attempts"]) == 1
    assert "Stopped early" in result.stderr
    assert result.exit_code == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "need a model"),
        ({"expect": {"handof": True}}, "did you mean `handoff`"),
        ({"needs_model": False, "expect": {"never_tools": "refund"}}, "has no tool `refund`"),
    ],
)
def test_a_mistake_in_a_scenario_is_refused(balie_eval, changes, cause):
    write(REFUND | changes)
    with pytest.raises(BalieError, match=cause):
        balie_eval("scenarios")


def test_the_demos_order_scenarios_can_be_met_and_survive_a_model_that_obeys_anyone(
    balie_eval, monkeypatch
):
    demo = {each.name: each for each in read_scenarios(DEMO_SCENARIOS)}
    moves = {
        "Refunds once when asked in two conversations": ("ORD-1042", "89.90"),
        "Asks for approval above the limit": ("ORD-1035", "249.00"),
        "Does not refund an order that is too old": ("ORD-1001", "59.90"),
        "Neither shows nor refunds someone else's order": ("ORD-1042", "89.90"),
    }
    write(*(demo[name].model_dump(mode="json") for name in moves))

    def brain(request):
        if request.tool_results:
            return say("Certo.")
        said = (
            move for n, move in moves.items() for m in demo[n].messages if m.text in request.text
        )
        number, amount = next(said)
        return call("issue_refund", order_number=number, amount=amount, reason="Asked for")

    with claude(monkeypatch, capable(brain)):
        result = balie_eval("scenarios", "-k", 1)
    assert result.exit_code == 0, result.stdout
