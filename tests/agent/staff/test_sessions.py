from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from typer.testing import CliRunner

from balie_cli.staff import app
from balie_kit.errors import Conflict, NotFound
from tests.support.rag import ADMIN_KEY
from tests.support.whatsapp import skip_time

PASSWORD = "café com leite 42"


def link(desk, name, headers=None, **fields):
    made = desk.json("POST", "/v1/staff/links", json={"name": name, **fields}, headers=headers)
    assert made["path"].startswith("/console#/link/")
    return {"secret": made["path"].rsplit("/", 1)[1]}


@pytest.fixture
def browser(desk):
    """Makes clients that keep cookies, and have no key. Given a link, they sign in with it."""
    clients = []

    def new(link=None):
        clients.append(client := httpx.Client(base_url=desk.url, verify=False, timeout=60))
        if link:
            client.session = client.post("/v1/session/link", json=link).json()
            client.headers["X-CSRF-Token"] = client.session["csrf_token"]
        return client

    yield new
    for client in clients:
        client.close()


def test_a_link_signs_in_once_and_nothing_usable_is_stored(desk, browser):
    secret = link(desk, "Carla")
    with ThreadPoolExecutor(4) as pool:
        clients = [browser() for _ in range(4)]
        answers = list(pool.map(lambda each: each.post("/v1/session/link", json=secret), clients))
    assert sorted(answer.status_code for answer in answers) == [200, 401, 401, 401]
    [good] = [answer for answer in answers if answer.is_success]
    cookie = good.headers["set-cookie"]
    assert ("HttpOnly" in cookie, "SameSite=strict" in cookie, "Secure" in cookie) == (
        True,
        True,
        False,
    )
    unused = link(desk, "Carla")["secret"]
    stored = str(
        desk.rows("SELECT * FROM agent_staff") + desk.rows("SELECT * FROM agent_staff_sessions")
    )
    assert unused not in stored
    assert good.cookies["balie_session"] not in stored


def test_links_and_sessions_expire_and_a_new_link_voids_the_old(desk, browser, monkeypatch):
    signed_in = browser(link(desk, "Davi"))
    old, new = link(desk, "Davi"), link(desk, "davi", valid_minutes=5)
    assert browser().post("/v1/session/link", json=old).status_code == 401
    skip_time(monkeypatch, minutes=6)
    assert browser().post("/v1/session/link", json=new).status_code == 401
    assert signed_in.get("/v1/workload").status_code == 200
    skip_time(monkeypatch, days=14)
    assert signed_in.get("/v1/workload").status_code == 401


def test_the_cookie_is_secure_behind_https(desk, browser):
    for headers in [{"Origin": "https://desk.example"}, {"X-Forwarded-Proto": "https"}]:
        answer = browser().post("/v1/session/link", json=link(desk, "Eva"), headers=headers)
        assert "Secure" in answer.headers["set-cookie"]


def test_a_session_acts_under_its_name_and_role_and_needs_its_own_token(desk, browser, phone):
    fabio, other = browser(link(desk, "Fábio")), browser(link(desk, "Gil"))
    for token in [b"", "é".encode(), other.session["csrf_token"]]:
        refused = fabio.post(f"{phone.path}/take-over", headers={"X-CSRF-Token": token})
        assert refused.status_code == 403
    assert fabio.post(f"{phone.path}/take-over").json()["assignee"] == "Fábio"
    assert fabio.get("/v1/staff").status_code == 403
    assert fabio.post("/v1/staff/links", json={"name": "Fábio", "role": "admin"}).status_code == 403
    from_elsewhere = {"Sec-Fetch-Site": "cross-site"}
    assert (
        browser()
        .post("/v1/session/link", json=link(desk, "Gil"), headers=from_elsewhere)
        .status_code
        == 403
    )
    kept = dict(fabio.cookies)
    assert fabio.delete("/v1/session").status_code == 204
    fabio.cookies = kept
    assert fabio.get("/v1/session").status_code == 401


def test_a_password_signs_in_and_setting_one_ends_other_sessions(desk, browser):
    stale, own = browser(link(desk, "Inês Lima")), browser(link(desk, "Inês Lima"))
    assert own.put("/v1/session/password", json={"password": "short"}).status_code == 422
    assert own.put("/v1/session/password", json={"password": PASSWORD}).status_code == 204
    assert stale.get("/v1/session").status_code == 401
    assert own.put("/v1/session/password", json={"password": "x" * 12}).status_code == 403
    typed = {"name": " ines  LIMA", "password": PASSWORD.replace("é", "e\u0301")}
    assert browser().post("/v1/session", json=typed).json()["member"]["name"] == "Inês Lima"
    assert browser().post("/v1/session", json=typed | {"account": "other"}).status_code == 401


def test_guesses_are_throttled_even_in_parallel(desk, browser, monkeypatch):
    browser(link(desk, "Júlia")).put("/v1/session/password", json={"password": PASSWORD})
    client = browser()

    def attempt(password):
        return client.post("/v1/session", json={"name": "Júlia", "password": password}).status_code

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(attempt, "abcdefgh")) == [401] * 5 + [429] * 3
    assert attempt(PASSWORD) == 429
    skip_time(monkeypatch, minutes=16)
    assert attempt(PASSWORD) == 200


@pytest.mark.parametrize("way", ["with the link", "afterwards", "not at all"])
def test_a_link_ends_a_lockout_however_the_password_is_reset(desk, browser, way):
    name, new = f"Kátia {way}", PASSWORD if way == "not at all" else "another password"
    browser(link(desk, name) | {"password": PASSWORD})
    client = browser()

    def attempt(password):
        return client.post("/v1/session", json={"name": name, "password": password}).status_code

    assert [attempt("wrong") for _ in range(6)][-1] == 429
    reset = browser(link(desk, name) | ({"password": new} if way == "with the link" else {}))
    if way == "afterwards":
        assert [attempt("wrong") for _ in range(6)][-1] == 429
        reset.put("/v1/session/password", json={"password": new})
    assert attempt(new) == 200


def test_a_link_is_used_up_only_together_with_a_valid_password(desk, browser):
    lost_phone = browser(link(desk, "Nina"))
    secret, client = link(desk, "Nina"), browser(link(desk, "Otto"))
    ottos = client.cookies["balie_session"]
    holder = client.post("/v1/session/link/holder", json=secret).json()["member"]
    assert (holder["name"], holder["has_password"]) == ("Nina", False)
    assert client.post("/v1/session/link", json=secret | {"password": "short"}).status_code == 422
    assert client.get("/v1/session").json()["member"]["name"] == "Otto"

    session = client.post("/v1/session/link", json=secret | {"password": PASSWORD}).json()
    assert (session["member"]["has_password"], session["needs_current_password"]) == (True, True)
    assert client.post("/v1/session/link/holder", json=secret).json()["code"] == "link_expired"
    assert lost_phone.get("/v1/session").status_code == 401
    replaced = browser().get("/v1/session", headers={"Cookie": f"balie_session={ottos}"})
    assert replaced.status_code == 401


def test_revoking_ends_everything_at_once_but_not_ones_own_access(desk, browser):
    admin, leaver = browser(link(desk, "Lia", role="admin")), browser(link(desk, "Max"))
    unused, path = link(desk, "Max"), f"/v1/staff/{leaver.session['member']['id']}"
    assert desk.delete(path, headers=desk.key_for("admin", "other")).status_code == 404
    assert admin.delete(path).json()["revoked_at"]
    assert leaver.get("/v1/conversations").status_code == 401
    assert browser().post("/v1/session/link", json=unused).status_code == 401
    assert admin.delete(f"/v1/staff/{admin.session['member']['id']}").status_code == 409
    assert admin.post("/v1/staff/links", json={"name": "Lia", "role": "support"}).status_code == 409


def test_a_session_stays_in_its_account(desk, browser, phone):
    outsider = browser(link(desk, "Lia", desk.key_for("admin", "other"), role="admin"))
    assert outsider.get(phone.path).status_code == 404
    assert [member["name"] for member in outsider.get("/v1/staff").json()["items"]] == ["Lia"]


def test_the_command_adds_lists_and_revokes(desk, browser):
    def balie_staff(*arguments):
        environment = {"BALIE_AGENT_URL": desk.url, "BALIE_API_KEY": ADMIN_KEY, "COLUMNS": "120"}
        return CliRunner().invoke(app, arguments, env=environment)

    printed = balie_staff("add", "Nélio [b]", "--role", "admin").output.splitlines()
    [url] = [line for line in printed if line.startswith(f"{desk.url}/console#/link/")]
    assert browser({"secret": url.rsplit("/", 1)[1]}).session["member"]["role"] == "admin"
    assert isinstance(balie_staff("add", "nelio [b]").exception, Conflict)
    assert "(admin)" in balie_staff("link", "nelio [b]").output
    assert balie_staff("revoke", "Nélio [b]").exit_code == 0
    assert isinstance(balie_staff("link", "Nélio [b]").exception, NotFound)
    [line] = [line for line in balie_staff("list").output.splitlines() if "Nélio [b]" in line]
    assert "revoked" in line
