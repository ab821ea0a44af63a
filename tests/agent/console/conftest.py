from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import chromium_program
from tests.support.whatsapp import watched_desk

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_PATIENCE_MS = 30_000
_GRANT_NOTIFICATIONS = 'Object.defineProperty(Notification, "permission", { value: "granted" })'


# Playwright keeps an event loop running in this thread, where `asyncio.run` then cannot be used.
# So it starts after the desk, and lasts for one module.
@pytest.fixture(scope="module")
def chromium(desk):
    program = chromium_program()
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def desk(request, tmp_path_factory, demo_rag):
    options = getattr(request.module, "DESK", {})
    with watched_desk(tmp_path_factory.mktemp("desk"), demo_rag, **options) as it:
        it.bruno = it.key_for("support", name="Bruno")
        yield it


@contextmanager
def _watched_page(chromium, url, options):
    faults = []
    with chromium.new_context(base_url=url, **options) as context:
        context.set_default_timeout(_PATIENCE_MS)
        if "notifications" in options.get("permissions", ()):  # the headless shell denies them
            context.add_init_script(_GRANT_NOTIFICATIONS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: faults.append("a script opened a dialog"))
        page.on("response", lambda got: got.status >= 500 and faults.append(got.url))
        # Violations of the content security policy are logged as errors, as are refused requests.
        page.on(
            "console",
            lambda line: (
                line.type == "error"
                and "Failed to load resource" not in line.text
                and faults.append(line.text)
            ),
        )
        yield page
    assert faults == []


@pytest.fixture
def visit(chromium, desk):
    """Opens a page of the console by a one-time link. Any error in the browser fails the test."""
    with ExitStack() as stack:

        def visit(address="inbox", name="Ana", role="admin", **options):
            options = {"locale": "en-GB", "viewport": {"width": 1400, "height": 900}} | options
            options.setdefault("reduced_motion", "reduce")  # a spinner keeps a core busy
            page = stack.enter_context(_watched_page(chromium, desk.url, options))
            link = desk.json("POST", "/v1/staff/links", json={"name": name, "role": role})
            page.goto(f"{link['path']}/{address}")
            page.wait_for_selector(".shell")
            return page

        yield visit
