"""`balie doctor` names each mistake in the `chatwoot` section."""

import asyncio

import pytest

from balie_agent.checkups.chatwoot import check_chatwoot
from balie_agent.config.accounts import Config
from balie_cli.checkups.report import PrintedReport
from tests.fakes.chatwoot import USER_TOKEN


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({}, None),
        ({"access_token": "mistyped"}, "does not know `chatwoot.access_token`"),
        ({"access_token": USER_TOKEN}, "is a person's"),
        ({"account_id": 8}, "no access to account 8"),
        ({"secret": "another"}, "HTTP 403 to a signed event"),
        ({"url": "{url}/app"}, "does not answer as Chatwoot does"),
        ({"agent": "sales"}, "`sales` is not one of support"),
    ],
)
def test_doctor(desk, capsys, changes, fault):
    section, report = desk.chatwoot.config(**changes), PrintedReport()
    section["url"] = section["url"].format(url=desk.chatwoot.url)
    asyncio.run(check_chatwoot(report, desk.url, Config(chatwoot=section), "default"))
    printed = capsys.readouterr().out
    assert fault in printed if fault else printed.count("ok     Chatwoot") == 2
    assert bool(report.faults) == bool(fault)
    assert section["access_token"] not in printed
