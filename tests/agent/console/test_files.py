import json
import re
from pathlib import Path

import balie_agent
from balie_agent.console.routes import STATIC

SCRIPTS = {path: path.read_text("utf-8") for path in STATIC.rglob("*.js")}
CODE = "\n".join(text for path, text in SCRIPTS.items() if path.parent.name != "pt")


def translations(name="*"):
    lines = "\n".join(SCRIPTS[path] for path in STATIC.glob(f"js/pt/{name}.js"))
    return json.loads("{" + ",".join(re.findall(r'^  (".*"),$', lines, re.MULTILINE)) + "}")


def test_every_text_has_its_portuguese_with_the_same_placeholders():
    found = re.findall(r'\bt\("([^"]+)"|\bplural\([^"]+"([^"]+)", "([^"]+)"', CODE)
    used = {text for texts in found for text in texts if text}
    assert used == translations().keys() - translations("server").keys()
    for english, portuguese in translations().items():
        assert set(re.findall(r"\{\w+}", english)) == set(re.findall(r"\{\w+}", portuguese))


def test_the_server_still_says_what_the_console_translates():
    source = "".join(
        path.read_text("utf-8") for path in Path(balie_agent.__file__).parent.rglob("*.py")
    )
    source = re.sub(r'"\s*\n\s*f?"', "", source)  # a sentence that is split over two lines
    for sentence in translations("server"):
        if not sentence.startswith("This was already"):  # put together from parts
            assert all(part in source for part in sentence.split("{a}")), sentence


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
