"""Tools on MCP servers: one of our own over HTTP, and the reference servers over stdio."""

import asyncio
import subprocess
import sys
from contextlib import AsyncExitStack

import pytest

from balie_agent.config.accounts import Account
from balie_agent.conversations.identity import Identity
from balie_agent.effects.ports import Refused
from balie_agent.tools.custom.guard import Guard
from balie_agent.tools.custom.toolset import Call
from balie_agent.tools.spec import BadArguments
from balie_agent.wiring.toolsets import build_toolsets
from balie_kit.errors import Unavailable
from tests.fakes.brains import call
from tests.support.desk import CONCEICAO, JOAO, merged
from tests.support.helpdesk import TOKEN, HelpDesk
from tests.support.programs import children_running, wait_until
from tests.support.serving import serve

HER = Identity("5511955550101")
TOOLS = {
    "my_tickets": {
        "mcp": {"server": "desk", "tool": "search_tickets", "read_only": True},
        "owner": {"phone": "tickets.customer.phone"},
        "keep": ["count", "tickets.id", "tickets.subject"],
    },
    "ticket": {
        "mcp": {"server": "desk", "tool": "get_ticket", "read_only": True},
        "owner": {"phone": "customer.phone"},
        "keep": ["subject"],
    },
    "my_points": {
        "mcp": {
            "server": "desk",
            "tool": "points",
            "read_only": True,
            "arguments": {"phone": "{customer.phone}"},
        },
        "owner": {"bound": True},
        "keep": ["text"],
    },
    "close_ticket": {
        "description": "Close a ticket.",
        "parameters": {"ticket": {}, "refund": {"type": "decimal"}},
        "mcp": {
            "server": "desk",
            "tool": "close_ticket",
            "arguments": {
                "ticketId": "{record.id}",
                "refund": "{refund}",
                "key": "{call.idempotency_key}",
            },
        },
        "owner": {
            "lookup": {"server": "desk", "tool": "get_ticket", "arguments": {"id": "{ticket}"}},
            "phone": "customer.phone",
        },
        "effect": {
            "key": "{record.id}",
            "label": "chamado {record.id} encerrado",
            "automatic": {"refund": 20},
            "refusal": {"error": "*already closed*"},
        },
    },
}
CLOSE = {"ticket": "1", "refund": "12.50"}
CLOSING = Call(HER, {"id": 1}, "eff_1")


def over_http(url, token=TOKEN):
    server = {"url": f"{url}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
    return {"mcp_servers": {"desk": server}, "tools": TOOLS}


@pytest.fixture
def help_desk():
    app = HelpDesk()
    with serve(app) as app.url:
        yield app
        app.hangs = False


@pytest.fixture
async def connect():
    """Gives the tools by name, and the first server."""
    async with AsyncExitStack() as closing:

        def connected(config):
            account = Account.model_validate(config)
            toolsets, servers = build_toolsets(account, None, None, closing)
            tools = account.tools.items()
            return {name: Guard(tool, toolsets, account.business) for name, tool in tools}, servers[
                0
            ]

        yield connected


def test_only_named_tools_are_offered_and_they_keep_to_the_customer(open_desk, help_desk):
    desk = open_desk(over_http(help_desk.url))
    listed, bound, typed, foreign, missing = desk.use(
        call("my_tickets", words=["Moedor", "Chaleira"]),
        call("my_points", programme="café"),
        call("my_points", programme="café", phone=JOAO["phone"]),
        call("ticket", id=2),
        call("ticket", id=3),
    )
    assert listed.json == {"tickets": [{"id": 1, "subject": "Moedor"}]}
    assert bound.json == {"text": f"{CONCEICAO['phone']} has 40 points in café"}
    assert typed.is_error and "'phone' was unexpected" in typed.text
    assert (foreign.is_error, foreign.text) == (True, missing.text)

    hers = desk.claude.requests[0].body["tools"]
    offered = {tool["name"]: tool for tool in hers}
    assert offered["my_tickets"]["description"] == "Finds tickets."
    assert list(offered["my_tickets"]["input_schema"]["properties"]) == ["words", "limit"]
    assert list(offered["my_points"]["input_schema"]["properties"]) == ["programme"]

    help_desk.is_down = True
    unnamed, down = desk.use(call("delete_everything"), call("ticket", id=2), customer=JOAO)
    assert (unnamed.is_error, down.is_error, help_desk.calls) == (True, True, [])
    assert desk.claude.requests[-1].body["tools"] == hers


def test_a_change_goes_through_the_ledger_and_approval(open_desk, help_desk):
    desk = open_desk(over_http(help_desk.url))
    foreign, done, again = desk.use(
        call("close_ticket", ticket="2", refund="1"),
        call("close_ticket", **CLOSE),
        call("close_ticket", ticket="1", refund="1"),
    )
    assert (foreign.is_error, done.json["status"], again.json["asked_before"]) == (
        True,
        "done",
        True,
    )
    assert help_desk.calls == [(1, 12.5, desk.items("/v1/effects")[0]["id"])]

    desk.use(call("close_ticket", ticket="2", refund="500"), customer=JOAO)
    [approval] = desk.items("/v1/approvals")
    assert len(help_desk.calls) == 1
    desk.json("POST", f"/v1/approvals/{approval['id']}/approve")
    wait_until(lambda: desk.said(approval)[-1] == "Concluído: chamado 2 encerrado.")
    assert help_desk.calls[1] == (2, 500, approval["id"])


def test_the_agent_works_on_without_a_server_that_never_started(open_desk):
    desk = open_desk({"mcp_servers": {"desk": {"command": ["no-such-program"]}}, "tools": TOOLS})
    order, ticket = desk.use(call("lookup_order", order_number="ORD-1042"), call("ticket", id=1))
    assert (order.is_error, ticket.is_error) == (False, True)
    assert not TOOLS.keys() & {tool["name"] for tool in desk.claude.requests[0].body["tools"]}


async def test_an_error_after_a_change_is_unknown_unless_it_is_a_known_refusal(connect, help_desk):
    tools, _ = connect(over_http(help_desk.url))
    help_desk.trouble = "The database timed out"
    with pytest.raises(Unavailable, match="timed out"):
        await tools["close_ticket"].change(CLOSE, CLOSING)
    help_desk.trouble = "It is already closed."
    with pytest.raises(Refused, match="already closed"):
        await tools["close_ticket"].change(CLOSE, CLOSING)


@pytest.mark.parametrize("trouble", ["is_down", "hangs"])
async def test_a_change_is_not_sent_to_a_server_in_trouble(connect, help_desk, trouble):
    quick = {"tools": {name: {"timeout_seconds": 0.4} for name in TOOLS}}
    tools, server = connect(merged(over_http(help_desk.url), quick))
    await server.list_now(60)
    setattr(help_desk, trouble, True)
    with pytest.raises(Refused):
        await tools["close_ticket"].change(CLOSE, CLOSING)
    with pytest.raises((Unavailable, TimeoutError)):
        await tools["ticket"].read({"id": 1}, HER)
    assert await tools["ticket"].describe()

    setattr(help_desk, trouble, False)
    assert "close_ticket" in await server.list_now(60)
    assert help_desk.calls == []


async def test_a_restart_that_forgets_the_session_goes_unnoticed(connect, help_desk):
    tools, server = connect(over_http(help_desk.url))
    await server.list_now(60)
    help_desk.bad_requests = 1
    assert await tools["ticket"].read({"id": 1}, HER) == {"subject": "Moedor"}
    help_desk.bad_requests = 1
    await tools["close_ticket"].change(CLOSE, CLOSING)
    assert len(help_desk.calls) == 1


async def test_a_wrong_token_is_named(connect, help_desk):
    _, server = connect(over_http(help_desk.url, "wrong"))
    with pytest.raises(Unavailable, match="HTTP 401; check its `headers`"):
        await server.list_now(60)


async def test_a_renamed_argument_never_falls_to_the_model(connect, help_desk):
    tools, server = connect(over_http(help_desk.url))
    await server.list_now(60)

    def points(customer_phone: str, programme: str) -> str: ...

    def get_ticket(id: int, with_notes: bool) -> dict: ...

    for changed in (points, get_ticket):
        help_desk.server.remove_tool(changed.__name__)
        help_desk.server.add_tool(changed)
    help_desk.server.remove_tool("search_tickets")
    await server.list_now(60)

    for name, why in (
        ("my_points", "has no argument `phone`"),
        ("my_tickets", "has no tool `search_tickets`"),
        ("close_ticket", "needs `with_notes`"),
    ):
        with pytest.raises(Unavailable, match=why):
            await tools[name].describe()
    with pytest.raises(BadArguments, match="'with_notes' is a required"):
        (await tools["ticket"].describe()).parse({"id": 1})


async def test_the_reference_time_server_is_started_again_after_it_dies(connect):
    command = [sys.executable, "-m", "mcp_server_time", "--local-timezone", "UTC"]
    convert = {"server": "time", "tool": "convert_time", "read_only": True}
    convert["arguments"] = {"source_timezone": "America/Sao_Paulo"}
    tools, server = connect(
        {
            "mcp_servers": {"time": {"command": command}},
            "tools": {"convert": {"mcp": convert, "public": True}},
        }
    )
    given = {"time": "09:00", "target_timezone": "Asia/Tokyo"}
    await server.list_now(120)
    assert "T21:00" in (await tools["convert"].read(given, Identity()))["target"]["datetime"]
    with pytest.raises(Unavailable, match="Mars"):
        await tools["convert"].read(given | {"target_timezone": "Mars"}, Identity())

    [child] = children_running("mcp_server_time")
    child.kill()
    await asyncio.to_thread(wait_until, lambda: not child.is_running())
    await server.list_now(120)
    assert (await tools["convert"].read(given, Identity()))["time_difference"] == "+12.0h"


async def test_the_reference_git_server_makes_a_change(connect, tmp_path):
    git = ["git", "-C", tmp_path, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "First"], check=True)
    branch = {
        "server": "git",
        "tool": "git_create_branch",
        "arguments": {"repo_path": str(tmp_path)},
    }
    effect = {"key": "{branch_name}", "label": "{branch_name}", "success": {"text": "Created*"}}
    tools, server = connect(
        {
            "mcp_servers": {"git": {"command": [sys.executable, "-m", "mcp_server_git"]}},
            "tools": {
                "branch": {"mcp": branch, "public": True, "effect": effect, "timeout_seconds": 60}
            },
        }
    )
    await server.list_now(120)
    assert list((await tools["branch"].describe()).schema["properties"]) == ["branch_name"]
    await tools["branch"].change({"branch_name": "gift"}, Call(HER, None, "eff_1"))
    assert b"gift" in subprocess.check_output([*git, "branch"])
    with pytest.raises(Refused, match="repo_path"):
        await tools["branch"].change(
            {"branch_name": "x", "repo_path": "."}, Call(HER, None, "eff_2")
        )


@pytest.mark.parametrize(
    ("tool", "change", "message"),
    [
        ("ticket", {"mcp": {"read_only": False}}, "give `effect`, or `mcp.read_only: true`"),
        ("ticket", {"owner": None}, "`owner` rule, or `public: true`"),
        ("ticket", {"keep": None}, "under `keep`"),
        ("ticket", {"mcp": {"server": "dsk"}}, "no server `dsk`"),
        ("my_points", {"mcp": {"arguments": {"phone": "1"}}}, "`bound` needs"),
        ("close_ticket", {"effect": {"undone_by": ["ticket"]}}, "`undone_by` names `ticket`"),
        ("close_ticket", {"mcp": {"arguments": {"refund": "{amount}"}}}, "nothing fills {amount}"),
        (
            "close_ticket",
            {"mcp": {"arguments": {"key": ""}}, "effect": {"honours_idempotency_keys": True}},
            "MCP has no idempotency key",
        ),
    ],
)
def test_an_unsafe_or_mistaken_tool_is_refused(tool, change, message):
    with pytest.raises(ValueError) as error:
        Account.model_validate(merged(over_http("http://127.0.0.1"), {"tools": {tool: change}}))
    assert message in str(error.value)
