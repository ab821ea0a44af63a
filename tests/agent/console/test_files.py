import re

from balie_agent.console.routes import STATIC

CODE = "\n".join(path.read_text("utf-8") for path in STATIC.rglob("*.js"))


def test_no_script_turns_text_into_markup():
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|\beval\(", CODE)


def test_the_pages_come_with_a_strict_policy_and_only_they_are_served(open_desk):
    desk = open_desk(model=False)
    page = desk.get("/", follow_redirects=True)
    policy = page.headers["content-security-policy"]
    assert page.url.path == "/console"
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert desk.get("/console", headers={"If-None-Match": page.headers["etag"]}).status_code == 304
    assert desk.get("/console/%2E%2E/routes.py").status_code == 404
