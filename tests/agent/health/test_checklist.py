"""The first-run checklist, from an empty business to a first answer."""

from balie_agent.app import create_app
from balie_agent.settings import Settings
from tests.fakes.brains import pass_the_probe
from tests.support.databases import migrated
from tests.support.desk import Desk
from tests.support.rag import ADMIN_KEY
from tests.support.serving import serve


def tried(desk, **options):
    names = [step["name"] for step in desk.items("/v1/setup")]
    return {name: desk.json("POST", f"/v1/setup/{name}/check", **options) for name in names}


def states(steps):
    return [step["state"] for step in steps.values()]


def test_an_empty_business_gets_to_its_first_answer(tmp_path, demo_rag):
    (file := tmp_path / "balie.yaml").write_text("agents: {support: {collection: first-run}}")
    settings = Settings(
        data_dir=tmp_path, config=file, admin_key=ADMIN_KEY, rag_url=str(demo_rag.base_url)
    )
    migrated(database_url := settings.database_url_of("agent"), "agent")
    with serve(create_app(settings)) as url, Desk(url, database_url) as desk:
        assert states(tried(desk)) == ["todo"] * 5
        page = {"title": "Horário", "text": "A loja abre às 9 horas."}
        desk.json("PUT", "/v1/knowledge/first-run/document?id=horario", json=page)
        desk.ask("Que horas a loja abre?")
        assert states(tried(desk)) == ["done", "todo", "todo", "todo", "done"]


def test_it_finds_what_doctor_finds_and_only_in_its_own_account(open_desk):
    wrong = {"BALIE_SHOP_TOKEN": "hunter2", "BALIE_WHATSAPP_ACCESS_TOKEN": "hunter2"}
    desk = open_desk({"accounts": {"other": {}}}, environment=wrong)
    desk.claude.brain = desk.claude.judge = pass_the_probe
    assert [step["state"] for step in desk.items("/v1/setup")] == ["unchecked"] * 4 + ["todo"]
    assert not desk.claude.requests

    steps = tried(desk)
    assert states(steps) == ["done", "done", "fault", "fault", "todo"]
    assert "access token has expired" in str(steps["channel"]) and "hunter2" not in str(steps)
    calls = len(desk.claude.requests)
    theirs = tried(desk, headers=desk.key_for("admin", "other"))
    assert states(theirs) == ["fault", "done", "todo", "todo", "todo"]
    assert "rag_key" in str(theirs["knowledge"]) and len(desk.claude.requests) == calls
