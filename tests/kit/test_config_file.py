"""balie.yaml as people type it."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from balie_agent.config.accounts import Config
from balie_kit.config_file import load_config
from balie_kit.errors import Misconfigured


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "balie.yaml").write_text(text, encoding)
        return load_config(tmp_path / "balie.yaml", Config)

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_was_typed(load, encoding):
    config = load(
        """
business: {name: Café, country: no, closed_on: [2027-01-01]}
notify:
tools:
agents:
  support:
    draft_only: yes
    filter: {version: 2, code: 007}
    only_numbers: [+5511955550101, 0612345670]
    limits: {daily_spend_usd: 0100, tokens: 50_000}
  sales:
    only_numbers:
""",
        encoding,
    )
    support = config.agents["support"]
    assert (config.business.name, config.business.country) == ("Café", "NO")
    assert config.business.closed_on == [date(2027, 1, 1)]
    assert support.only_numbers == ["+5511955550101", "0612345670"]
    assert (support.limits.daily_spend_usd, support.limits.tokens) == (100, 50_000)
    assert (support.draft_only, support.filter) == (True, {"version": 2, "code": "007"})
    assert config.agents["sales"].only_numbers == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agents: {a: {limits: {daily_spend_usd: 1.000}}}", "no thousands separator"),
        ("agents: {a: {limits: {daily_spend_usd: '10,50'}}}", "1000.50"),
        ("business: {closed_on: [2027-02-30]}", "business.closed_on"),
        ("business: {hours: {mon: 9 to 5}}", "09:00-18:00"),
        ("business: {timezone: Sao Paulo}", "business.timezone"),
        ("shop: {}\nshop: {}", "given twice"),
        ("texts: {pt: {closed: 'Até {when}'}}", "{day}, {time}"),
    ],
)
def test_a_mistake_names_its_key_and_fix(load, text, message):
    with pytest.raises(Misconfigured) as error:
        load(text)
    assert message in str(error.value)


def test_opening_hours_skip_lunch_weekends_and_holidays(load):
    business = load(
        """
business:
  timezone: Europe/Amsterdam
  hours: {thu: "09:00-12:00, 13:00-17:00", fri: 09:00-17:00, mon: 10:00-17:00}
  closed_on: [2027-01-01]
"""
    ).business

    def at(day, hour):
        return datetime.fromisoformat(f"{day} {hour}").replace(tzinfo=ZoneInfo("Europe/Amsterdam"))

    assert business.next_opening(at("2026-12-31", "11:59")) is None
    assert business.next_opening(at("2026-12-31", "12:00")) == at("2026-12-31", "13:00")
    assert business.next_opening(at("2026-12-31", "17:00")) == at("2027-01-04", "10:00")
