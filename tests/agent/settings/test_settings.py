"""Settings over the API: who reads them, when, and what their versions keep."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import update

from balie_agent.app import create_app
from balie_agent.schema.runs import Run
from balie_kit import clock
from tests.fakes.brains import say
from tests.support.desk import CONCEICAO, Desk
from tests.support.people import obedient
from tests.support.programs import wait_until
from tests.support.serving import serve
from tests.support.whatsapp import Phone

SETTINGS = "/v1/agents/support/settings"


def change(desk, headers=None, **body):
    return desk.json("PATCH", SETTINGS, json=body, headers=headers)


def automatic(per_order):
    return {"automatic": {"per_order": per_order, "per_customer_per_day": 1000}}


def test_a_change_holds_from_the_next_run_and_can_be_undone(open_desk):
    desk = open_desk({"agents": {"sales": {}}, "accounts": {"other": {}}})
    desk.claude.brain = lambda request: say("Certo.")
    assert desk.ask("oi")["settings_version"] == 1

    topics = {"press": {"examples": ["sou jornalista"], "text": "A assessoria responde."}}
    ana = desk.key_for("admin", name="Ana")
    saved = change(desk, ana, policy="Frete grátis.", tone="Formal.", always_escalate=topics)
    assert (saved["version"], saved["policy"]) == (2, "Frete grátis.")
    source = saved["sources"]["policy"]
    assert (source["source"], source["changed_by"]) == ("console", "Ana")
    assert (source["beneath"][:11], source["beneath_source"]) == ("Casa Aurora", "balie.yaml")
    assert desk.json("PATCH", SETTINGS, json=saved) == saved == desk.json("GET", SETTINGS)

    assert desk.ask("oi")["settings_version"] == 2
    request = desk.claude.requests[-1]
    assert "Frete grátis." in request.system and "Formal." in request.system
    [handoff] = [tool for tool in request.body["tools"] if tool["name"] == "handoff_to_human"]
    assert handoff["input_schema"]["properties"]["topic"]["enum"] == ["press"]
    assert desk.ask("sou jornalista")["final_answer"].startswith("A assessoria responde.")
    assert desk.json("GET", "/v1/agents/sales/settings")["policy"] == ""
    assert desk.json("GET", SETTINGS, headers=desk.key_for("admin", "other"))["policy"] == ""
    assert [each["version"] for each in desk.items("/v1/agents/sales/settings/versions")] == [1]

    refused = desk.patch(SETTINGS, json={"policy": "Outra.", "limits": {"turns": 0}})
    assert (refused.status_code, refused.json()["detail"][:13]) == (422, "limits.turns:")

    restored = desk.json("POST", f"{SETTINGS}/restore", json={"to": 1})
    assert restored == desk.json("GET", SETTINGS, params={"version": 1}) | {"version": 3}
    back, edit, start = desk.items(f"{SETTINGS}/versions")
    assert (back["kind"], back["restored_from"], start["kind"]) == ("restore", 1, "file")
    assert edit["changed_by"] == "Ana"
    assert [each["field"] for each in edit["changes"]] == [
        "policy",
        "tone",
        "always_escalate.press",
    ]
    assert desk.post(f"{SETTINGS}/restore", json={"to": 9}).status_code == 404


def test_two_admins_at_once_lose_nothing(open_desk, database_url):
    desk = open_desk(database_url=database_url)
    bodies = [{"policy": "A"}, {"policy": "B"}, {"tone": "C"}, {"limits": {"turns": 4}}]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda it: desk.patch(SETTINGS, json=it | {"version": 1}), bodies))
    codes = [each.status_code for each in answers]
    assert (sorted(codes[:2]), codes[2:]) == ([200, 409], [200, 200])
    assert "policy changed after version 1" in answers[codes.index(409)].json()["detail"]
    now = desk.json("GET", SETTINGS)
    winner = bodies[codes.index(200)]["policy"]
    assert (now["version"], now["policy"], now["tone"]) == (4, winner, "C")
    assert now["limits"]["turns"] == 4
    assert desk.post(f"{SETTINGS}/restore", json={"to": 1, "version": 1}).status_code == 200
    assert desk.json("GET", SETTINGS)["version"] == 4  # it saw nothing to undo


def test_all_that_another_process_does_follows_a_change(open_desk, postgres):
    often = {"handoff": {"return_after_idle_hours": 0.001}}  # so that the timers look often
    worker = open_desk(often, database_url=postgres.new_database(), model=False)
    app = create_app(worker.settings, works=False)
    with serve(app) as url, Desk(url, worker.database_url) as api:
        texts = {"introduction": "Sou o robô.", "handoff": "Já vem alguém."}
        saved = change(
            api,
            texts={"pt": texts | {"closed": "Voltamos {day}."}},
            closed_on=[clock.after(days * 86400).date().isoformat() for days in (-1, 0, 1)],
            timezone="Asia/Tokyo",
            limits={"daily_spend_usd": 7},
            handoff={"alert_after_minutes": 0.001},
        )
        assert worker.ask("oi")["settings_version"] == saved["version"]
        assert worker.items("/v1/agents")[0]["daily_spend_cap_usd"] == "7"
        assert worker.json("GET", "/v1/overview")["timezone"] == "Asia/Tokyo"
        phone = Phone(worker)
        reply = phone.ask("quero falar com um atendente")
        assert reply.startswith("Sou o robô.\n\nJá vem alguém. Voltamos ")

        # No run tells the worker of this one. Its timer only alerts while the business is open.
        alerted = "SELECT 1 FROM agent_conversations WHERE alerted_at IS NOT NULL"
        assert not worker.sql(alerted)
        change(api, texts={"pt": {"opted_out": "Até mais."}}, reset=["closed_on"])
        wait_until(lambda: worker.sql(alerted), what="the timer")
        assert phone.ask("parar") == "Até mais."


def test_a_later_balie_yaml_is_a_version_and_says_where_it_is_overruled(open_desk, tmp_path):
    database_url = f"sqlite:///{tmp_path / 'kept.db'}"
    first = open_desk(database_url=database_url)
    change(first, policy="Do console.")
    assert open_desk(database_url=database_url).json("GET", SETTINGS)["version"] == 2

    agent = {"policy": "Do arquivo.", "limits": {"turns": 5}}
    desk = open_desk(database_url=database_url, agent=agent)
    now = desk.json("GET", SETTINGS)
    assert (now["version"], now["policy"], now["limits"]["turns"]) == (3, "Do console.", 5)
    policy = now["sources"]["policy"]
    assert (policy["beneath"], policy["beneath_changed"]) == ("Do arquivo.", True)
    assert now["sources"]["limits.turns"]["source"] == "balie.yaml"
    newest = desk.items(f"{SETTINGS}/versions")[0]
    assert (newest["changed_by"], newest["changes"]) == (
        "balie.yaml",
        [
            {
                "agent": "support",
                "field": "limits.turns",
                "before": 12,
                "after": 5,
                "source": "balie.yaml",
            }
        ],
    )
    now = change(desk, reset=["policy"])
    assert (now["policy"], now["sources"]["policy"]["source"]) == ("Do arquivo.", "balie.yaml")


def test_a_run_that_is_taken_up_again_keeps_its_version(open_desk):
    desk = open_desk({"concurrency": {"burst": 1, "seconds_between_runs": 9999}}, model=False)
    change(desk, texts={"pt": {"handoff": "Da versão dois."}})
    desk.ask("oi")
    run = desk.start("quero falar com um atendente")  # throttled, so that no worker takes it
    change(desk, texts={"pt": {"handoff": "Da versão três."}})
    # As a worker leaves it that dies just after its claim.
    died = {"status": "running", "fence": 1, "lease_until": clock.now(), "settings_version": 2}
    desk.sql(update(Run).filter_by(id=run["id"]).values(died))
    ended = desk.ended(run)
    assert (ended["settings_version"], ended["final_answer"]) == (2, "Da versão dois.")


def test_a_refund_must_meet_the_limits_of_its_run_and_those_in_force(open_desk):
    desk = open_desk(agent={"refunds": automatic(100)})

    def refund_during(request, **settings):
        reached, changed = threading.Event(), threading.Event()

        async def wait(_seen):
            reached.set()
            await asyncio.to_thread(changed.wait, 30)

        desk.shop.on_request, desk.claude.brain = wait, obedient
        run = desk.start(request, CONCEICAO)
        assert reached.wait(30)
        change(desk, **settings)
        changed.set()
        desk.ended(run)
        return desk.items("/v1/effects")[0]

    lowered = refund_during("ORD-1042 89.90", refunds=automatic(50))
    raised = refund_during("ORD-1035 60.00", refunds=automatic(500))
    assert (lowered["status"], raised["status"], desk.shop.paid) == ("waiting", "waiting", [])

    # A person decides under the rules of that moment.
    change(desk, refunds={"approvers": ["admin"], "statuses": ["returned"]})
    approve = f"/v1/approvals/{lowered['id']}/approve"
    assert desk.post(approve, json={}, headers=desk.key_for("support")).status_code == 403
    desk.json("POST", approve, json={})
    wait_until(lambda: desk.items("/v1/effects", status="refused"), what="the recheck")
    assert desk.shop.paid == []
    desk.shop.on_request = None
    change(desk, reset=["refunds.statuses"])
    desk.ask("ORD-1030 300.00")
    assert [order for order, _ in desk.shop.paid] == ["ORD-1030"]
