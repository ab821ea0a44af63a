"""The rules for changing settings, with no server."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from balie_agent.config import editable
from balie_agent.config.accounts import Config
from balie_agent.versions.patches import Edit
from balie_agent.versions.snapshot import Snapshot
from balie_contracts.agent_settings import SettingsPatch
from balie_kit.config_file import load_config
from balie_kit.errors import Invalid, Misconfigured
from tests.support.desk import DEMO

CONFIG = load_config(DEMO / "balie.yaml", Config)
FIRST = Snapshot(1, editable.written_in(CONFIG))


def patched(snapshot=FIRST, **body):
    return Edit.of(SettingsPatch(**body), snapshot, "support").made_on(snapshot, "support", "Ana")


def account_after(**body):
    return patched(**body).applied_to(CONFIG)


def test_a_version_of_the_file_gives_the_files_own_values():
    assert FIRST.applied_to(CONFIG).model_dump() == CONFIG.model_dump()
    paths = ("policy", "hours", "refunds.statuses", "limits.turns", "texts.pt.greeting")
    sources = [FIRST.source("support", path) for path in paths]
    assert sources == ["balie.yaml"] * 3 + ["default"] * 2


def test_objects_are_merged_so_that_nothing_goes_unnamed():
    account = account_after(
        refunds={"automatic": {"per_order": "50.5"}},
        always_escalate={"press, e.g. TV": {"examples": ["sou jornalista"]}, "injury": None},
        hours={"sat": None, "sun": "10:00 – 12:00"},
    )
    agent = account.agents["support"]
    automatic = agent.refunds.automatic
    assert (automatic.per_order, automatic.per_customer_per_day) == (50.5, 200)
    assert agent.refunds.max_age_days == 30
    assert list(agent.always_escalate) == ["legal threat", "press, e.g. TV"]
    assert list(account.business.hours) == ["mon", "tue", "wed", "thu", "fri", "sun"]
    assert account.business.country == "BR"
    assert account_after(hours={}).business.hours == {}


@pytest.mark.parametrize("hours", [{}, {"sat": "09:00-13:00"}])
def test_closing_a_day_never_leaves_a_business_always_open(hours):
    before = patched(patched(hours={}), hours=hours)
    with pytest.raises(Invalid, match="hours of at least one day"):
        patched(before, hours={"sat": None})


def test_null_is_none_where_the_file_allows_that_and_else_hands_a_value_back():
    changed = patched(policy="x", limits={"turns": 3, "tokens": 9}, refunds={"automatic": None})
    assert changed.applied_to(CONFIG).agents["support"].refunds.automatic is None
    assert list(patched(changed, policy=None, limits=None).overrides("support")) == [
        "refunds.automatic"
    ]
    assert patched(changed, reset=["policy", "limits", "refunds"]).overrides("support") == {}


def test_a_value_that_is_only_spelt_differently_stays_the_files():
    body = editable.nest(FIRST.values("support"))
    body["refunds"]["automatic"] = {"per_order": 100.0, "per_customer_per_day": "200.00"}
    body["hours"] = {"mon": "9:00 - 18:00"}
    assert patched(**body).overrides("support") == {}


def test_an_amount_with_three_decimals_can_be_read_back():
    limits = account_after(limits={"daily_spend_usd": "1.2340"}).agents["support"].limits
    assert str(limits.daily_spend_usd.normalize()) == "1.234"


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"policy": ["a"]}, "policy: "),
        ({"limits": {"turns": 0}}, "limits.turns: "),
        ({"limits": {"turn": 3}}, "limits: unknown key `turn`; did you mean `turns`?"),
        ({"limits": {"seconds": "inf"}}, "limits.seconds: "),
        ({"limits": {"history_messages": 10**30}}, "limits.history_messages: "),
        ({"limits": {"daily_spend_usd": "1.000"}}, "limits.daily_spend_usd: write it as 1000"),
        ({"limits": {"daily_spend_usd": "1e-999999"}}, "limits.daily_spend_usd: "),
        ({"refunds": {"automatic": {"per_order": -1}}}, "refunds.automatic.per_order: "),
        ({"refunds": {"approvers": []}}, "refunds.approvers: "),
        ({"always_escalate": {"press": {"examples": []}}}, "always_escalate.press.examples: "),
        ({"always_escalate": {" ": {"examples": ["tv"]}}}, "always_escalate. ."),
        ({"hours": {"mon": "18:00-09:00"}}, "hours.mon: hours must end after they start"),
        ({"hours": {"monday": "09:00-18:00"}}, "hours.monday"),
        ({"closed_on": ["31/12/2030"]}, "closed_on.0: "),
        ({"timezone": "Mars/Olympus"}, "timezone: "),
        ({"timezone": "America"}, "timezone: "),
        ({"texts": {"pt": {"greeting": "Olá {name}"}}}, "texts.pt: `greeting` needs"),
        ({"texts": {"pt": {"greeting": "Olá :-{"}}}, "texts.pt: `greeting` needs"),
        ({"texts": {"pt": {"effect_done": "{what:d}"}}}, "texts.pt: `effect_done` needs"),
        ({"texts": {"fr": {"greeting": "Salut"}}}, "texts.fr"),
        ({"handoff": {"return_after_idle_hours": 1e18}}, "handoff.return_after_idle_hours: "),
    ],
)
def test_what_the_file_refuses_is_refused_in_the_same_words(body, named, tmp_path):
    with pytest.raises(Invalid) as refused:
        patched(**body)
    assert named in str(refused.value)

    [name] = body
    if name in editable.OF_AGENT:
        body = {"agents": {"support": body}}
    elif name in ("hours", "closed_on", "timezone"):
        body = {"business": body}
    (tmp_path / "balie.yaml").write_text(yaml.safe_dump(body))
    with pytest.raises(Misconfigured) as at_start:
        load_config(tmp_path / "balie.yaml", Config)
    assert str(refused.value) in str(at_start.value)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"polcy": "x"}, "unknown key `polcy`; did you mean `policy`?"),
        ({"tools": []}, "tools: this can only be set in balie.yaml"),
        ({"limits": 5}, "limits: Input should be an object"),
        ({"texts": {"pt": "Olá"}}, "texts.pt: Input should be an object"),
        ({"limits": {"turn": None}}, "limits.turn: there is no such setting"),
        ({"reset": ["limit"]}, "limit: there is no such setting"),
        ({"reset": ["policy"], "policy": "x"}, "policy: give it a value or reset it, not both"),
    ],
)
def test_a_body_that_means_nothing_clear_is_refused(body, said):
    with pytest.raises(Invalid) as refused:
        patched(**body)
    assert said in str(refused.value)


BODIES = st.sampled_from(
    [
        *({"policy": text} for text in ("a", "b", None)),
        *({"limits": {"turns": turns}} for turns in (3, 12, None)),
        *({"refunds": {"max_age_days": days}} for days in (7, 30, None)),
        *({"always_escalate": {name: None}} for name in ("injury", "press")),
        *({"always_escalate": {name: {"examples": ["x"]}}} for name in ("injury", "press")),
        {"hours": {"sun": "09:00-10:00"}},
        {"texts": {"nl": {"greeting": "Hoi"}}},
        {"reset": ["always_escalate", "hours", "texts"]},
    ]
)


@given(st.lists(BODIES, max_size=6), st.lists(BODIES, max_size=6), st.booleans())
def test_going_back_gives_that_versions_values_whatever_came_since(earlier, later, file_changes):
    snapshot = FIRST
    for body in earlier:
        snapshot = patched(snapshot, **body)
    old = snapshot
    if file_changes:
        file = editable.written_in(Config(agents={"support": {"limits": {"turns": 5}}}))
        snapshot = Snapshot(2, file, snapshot.console)
    for body in later:
        snapshot = patched(snapshot, **body)
    restored = Edit.back_to(old, snapshot, "support").made_on(snapshot, "support", "Ana")
    assert restored.values("support") == old.values("support")


@given(BODIES, BODIES)
def test_of_two_edits_of_one_version_the_second_clashes_or_keeps_the_first(first, second):
    newest = patched(**first)
    edit = Edit.of(SettingsPatch(**second), FIRST, "support")
    after = edit.made_on(newest, "support", "Bruno").values("support")
    lost = [it.field for it in newest.changes_since(FIRST) if after.get(it.field) != it.after]
    assert edit.clashes(FIRST, newest, "support") == lost
