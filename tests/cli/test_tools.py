"""`balie tools` and doctor's check of MCP servers."""

import json

import pytest
import yaml
from typer.testing import CliRunner

from balie_cli.main import build_app
from tests.agent.tools.test_mcp import over_http
from tests.agent.tools.test_own_tools import EXAMPLES
from tests.support.desk import CONCEICAO, merged
from tests.support.helpdesk import HelpDesk
from tests.support.serving import serve
from tests.support.shop import TOKEN, WatchedShop

HER = ("--phone", CONCEICAO["phone"])


@pytest.fixture(scope="module")
def systems():
    shop, help_desk = WatchedShop(), HelpDesk()
    with serve(shop) as shop.url, serve(help_desk) as help_desk.url:
        yield shop, help_desk
    assert (shop.writes, help_desk.calls) == ([], [])


@pytest.fixture
def balie(systems, tmp_path):
    def run(*arguments, tools=None):
        shop, help_desk = systems
        config = merged(merged(EXAMPLES, over_http(help_desk.url)), {"tools": tools or {}})
        (tmp_path / "balie.yaml").write_text(yaml.safe_dump(config))
        environment = {
            "BALIE_CONFIG": str(tmp_path / "balie.yaml"),
            "BALIE_DATA_DIR": str(tmp_path / "new"),
        }
        environment |= {"BALIE_SHOP_URL": shop.url, "BALIE_SHOP_TOKEN": TOKEN}
        result = CliRunner().invoke(build_app(arguments[0]), arguments, env=environment)
        assert TOKEN not in result.output
        return result.exit_code, result.output

    return run


def test_a_read_shows_its_request_its_verdict_and_what_is_kept(balie):
    code, output = balie(
        "tools", "try", "my_tickets", 'words=["Moedor", "Chaleira"]', "limit=5", *HER
    )
    assert (code, '"limit": 5' in output, "Ownership: Passed in part" in output) == (0, True, True)
    seen = json.loads(output.partition("The model would see:")[2])
    assert seen == {"tickets": [{"id": 1, "subject": "Moedor"}]}


@pytest.mark.parametrize(
    ("arguments", "tools", "said"),
    [
        (["order_number=ORD-1040", *HER], {}, "names someone else"),
        (["order_number=ORD-1042"], {}, "with --phone"),
        (["number=1", *HER], {}, "order_number: Field required"),
        (
            ["order_number=ORD-1042", *HER],
            {"invoice_copy": {"owner": {"phone": "fone", "email": None}}},
            "holds nothing at `fone`",
        ),
    ],
)
def test_a_refusal_says_why(balie, arguments, tools, said):
    code, output = balie("tools", "try", "invoice_copy", *arguments, tools=tools)
    assert (code, said in output) == (1, True), output


def test_a_change_is_shown_and_not_sent(balie):
    code, output = balie("tools", "try", "cancel_order", "order_number=ord-1051", *HER)
    assert (code, '"POST": "${BALIE_SHOP_URL}/orders/ORD-1051/cancel"' in output) == (0, True)
    code, output = balie("tools", "try", "close_ticket", "ticket=1", "refund=99", *HER)
    assert (code, "Waits for approval" in output, "not sent" in output) == (0, True, True)


def test_a_tool_that_the_server_lacks_is_named(balie):
    misspelt = {"ticket": {"mcp": {"tool": "get_tiket"}}}
    _, listed = balie("tools", "list", tools=misspelt)
    assert "delete_everything" in listed and "ticket (read): Not offered" in listed
    _, checked = balie("doctor", tools=misspelt)
    assert "FAULT  Tool ticket: The MCP server `desk` has no tool `get_tiket`" in checked
    assert "Tool my_points: The model fills in programme." in checked
