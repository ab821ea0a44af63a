"""The settings that can change while Balie runs, as flat JSON: `{"limits.turns": 12}`.

A path names the smallest value that has a source of its own. Most belong to one agent. The rest
are `SHARED` by all the agents of an account, as they are in balie.yaml.
"""

from collections.abc import Collection, Mapping
from typing import Any, get_args

from balie_agent.config.accounts import Account
from balie_agent.config.agents import Agent
from balie_agent.config.business import Business, Language
from balie_agent.config.texts import TEXTS

Values = dict[str, Any]

SHARED = ""  # a scope is this, or an agent's name
TOPICS = "always_escalate"
OF_AGENT = ("policy", "tone", "ask_if_helped", TOPICS, "limits", "refunds")
_OF_BUSINESS = ("timezone", "hours", "closed_on")
_OF_ACCOUNT = ("texts", "handoff", "approvals_expire_after_hours")
NAMES = (*OF_AGENT, *_OF_BUSINESS, *_OF_ACCOUNT)
# How many levels below these names a value lies.
_DEPTH = {TOPICS: 1, "limits": 1, "refunds": 1, "handoff": 1, "texts": 2}


def scope_of(path: str, agent: str) -> str:
    return agent if path.partition(".")[0] in OF_AGENT else SHARED


def is_topic(path: str) -> bool:
    return path.startswith(f"{TOPICS}.")


def is_group(path: str) -> bool:
    """Whether it stops short of a value, as `limits` and `texts.pt` do."""
    return path.count(".") < _DEPTH.get(path.partition(".")[0], 0)


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Values:
    values: Values = {}
    for key, value in tree.items():
        path = prefix + key
        opens = is_group(path) and isinstance(value, dict)
        values |= flatten(value, f"{path}.") if opens else {path: value}
    return values


def nest(values: Values) -> dict[str, Any]:
    tree: dict[str, Any] = {name: {} for name in _DEPTH}
    for path, value in values.items():
        # No further than its depth, since a topic's name may hold a dot.
        *groups, key = path.split(".", _DEPTH.get(path.partition(".")[0], 0))
        branch = tree
        for group in groups:
            branch = branch.setdefault(group, {})
        branch[key] = value
    return tree


def written_in(account: Account) -> dict[str, Values]:
    """By scope, the values that were given, and not left to their defaults."""
    found = {}
    for scope in (SHARED, *account.agents):
        values = _dump(account, scope)
        found[scope] = {path: values[path] for path in _dump(account, scope, only_given=True)}
    return found


def applied(account: Account, scopes: Mapping[str, Values]) -> Account:
    """The account with these values, and defaults for the rest, in each scope that is given.

    The models of balie.yaml check them, and raise `ValidationError`.
    """
    agents, changes = dict(account.agents), {}
    for scope, values in scopes.items():
        tree = nest(values)
        if scope == SHARED:
            business = _checked(Business, tree, _OF_BUSINESS)
            changes = _checked(Account, tree, _OF_ACCOUNT)
            changes["business"] = account.business.model_copy(update=business)
        elif scope in agents:
            agents[scope] = agents[scope].model_copy(update=_checked(Agent, tree, OF_AGENT))
    return account.model_copy(update=changes | {"agents": agents})


def normalised(values: Values) -> Values:
    """Checked, and each in its one spelling, so that `100` and `"100.00"` compare as equal."""
    blank = Account()
    account = applied(blank, {SHARED: values, blank.first_agent: values})
    spelt = _dump(account, SHARED) | _dump(account, blank.first_agent)
    return {path: spelt[path] for path in values}


def _checked(
    model: type[Account | Agent | Business], tree: dict[str, Any], names: Collection[str]
) -> dict[str, Any]:
    checked = model.model_validate({name: tree[name] for name in names if name in tree})
    return {name: getattr(checked, name) for name in names}


def _dump(account: Account, scope: str, *, only_given: bool = False) -> Values:
    parts: list[tuple[Account | Agent | Business, Collection[str]]]
    if scope == SHARED:
        parts = [(account.business, _OF_BUSINESS), (account, _OF_ACCOUNT)]
    else:
        parts = [(account.agents[scope], OF_AGENT)]
    values: Values = {}
    for model, names in parts:
        tree = model.model_dump(mode="json", include=set(names), exclude_unset=only_given)
        values |= flatten(tree)
    return values


DEFAULTS: Values = (
    _dump(Account(), Account().first_agent)
    | _dump(Account(), SHARED)
    | {f"texts.{lang}.{key}": TEXTS[key][lang] for lang in get_args(Language) for key in TEXTS}
)
