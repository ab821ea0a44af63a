"""What shows that something was done: the ledger, a record's status, or a colleague's word."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from balie_kit.checking.claims import read_claims
from balie_kit.checking.evidence import Action, Evidence
from balie_kit.checking.figures import facts_in
from balie_kit.checking.figures.scanner import Fact
from balie_kit.checking.known import values_in
from balie_kit.checking.records import Records, number_in, without_prose
from balie_kit.checking.wording import Act, plain, wordings

_STATUS_FIELD = re.compile(r"\b(status|state|estado|situacao|situacion)\b")
_DONE_FLAG = re.compile(r"(?i)(is_?)?(refunded|cancell?ed|booked)")
_SUBJECT_FIELD = re.compile(r"((order|booking|reservation|appointment) )?(number|id)|order|pedido")
_VACANT = re.compile(r"\b(slots?|free|availab\w+|livres?|libres?|dispon\w+|vrije?|beschikba\w+)\b")
_START_FIELD = re.compile(r"\b(starts?|when|date|time|data|hora\w*|inicio|fecha|datum|tijd)\b")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Witness:
    facts: frozenset[Fact]  # which order, day or time it is about
    amounts: frozenset[Decimal] = field(default_factory=frozenset)
    in_ledger: bool = False
    # Whether it can only mean that. An id with a time may be a booking, or something else.
    is_clear: bool = True


@dataclass(frozen=True)
class Subject:
    """An order, booking or the like that a tool returned."""

    codes: frozenset[Fact]
    total: Decimal | None


def acts_named(text: str) -> list[Act]:
    """In the order in which they occur."""
    words = _words(text)
    found = [
        (match.start(), act)
        for wording in wordings()
        for act, pattern in wording.names.items()
        if (match := pattern.search(words))
    ]
    return list(dict.fromkeys(act for _, act in sorted(found)))


def act_of(tool: str, evidence: Evidence) -> Act:
    """The first that is named, so that `cancel_booking` books nothing."""
    names = acts_named(tool) or acts_named(evidence.effect_tools.get(tool, ""))
    return names[0] if names else "other"


def does(tool: str, act: Act, evidence: Evidence) -> bool:
    own = act_of(tool, evidence)
    if {own, act} == {"booking", "change"}:  # to move a booking is both
        return own == "booking" or "booking" in acts_named(tool)
    return own == act


def ledger_witness(action: Action, evidence: Evidence) -> Witness:
    arguments = without_prose(action.arguments)
    facts = _facts([arguments], evidence) | facts_in(action.label)
    amount = number_in(action.amount)
    amounts = {amount} if amount else values_in(facts, "any money")
    return Witness(facts, frozenset(amounts), in_ledger=True)


def witnesses(act: Act, evidence: Evidence) -> list[Witness]:
    done = [action for action in evidence.actions if action.status == "done"]
    found: list[Witness] = []
    for result in evidence.tool_results:
        found += _recorded(act, result, "", {}, evidence)
    for text in evidence.confirmed_texts:
        if any(claim.act == act and claim.tense != "general" for claim in read_claims(text)):
            facts = facts_in(text)
            found.append(Witness(facts, frozenset(values_in(facts, "any money"))))
    for action in done:
        witness = ledger_witness(action, evidence)
        if does(action.tool, act, evidence):
            if act == "booking" and "change" in acts_named(action.tool):
                # It has left its old time, which may be any that was looked up before.
                found = [replace(each, is_clear=False) for each in found if not each.in_ledger]
            found.append(witness)
        elif act == "booking" and act_of(action.tool, evidence) == "cancellation":
            ends_any = "booking" in acts_named(action.tool)
            found = [each for each in found if not _is_ended_by(each, witness, ends_any)]
    return found


def subjects(evidence: Evidence) -> list[Subject]:
    return [
        Subject(codes, number_in(record.get("total")))
        for record in _records(list(evidence.tool_results))
        for name, value in record.items()
        if _SUBJECT_FIELD.fullmatch(_words(name))
        and isinstance(value, str | int)
        and not _DATE.match(str(value))
        and (codes := frozenset({("code", re.sub(r"[\W_]", "", str(value)).lower())}))
        and any(
            "status" in str(key) or key in ("total", "refunded") or name != "id" for key in record
        )
    ]


def _is_ended_by(booking: Witness, cancellation: Witness, ends_any: bool) -> bool:
    """A cancellation that names no time, or another kind of id, may be of any booking."""
    for unit in ("time", "code"):
        its, theirs = ({f for f in each.facts if f[0] == unit} for each in (booking, cancellation))
        if its and theirs and (its & theirs or unit == "time" or not booking.in_ledger):
            return bool(its & theirs)
    return ends_any


def _recorded(
    act: Act, value: Any, path: str, outer: Mapping[str, Any], evidence: Evidence
) -> Iterator[Witness]:
    """`outer` holds the plain fields of the records around this one, such as the order's number."""
    if isinstance(value, list):
        for item in value:
            yield from _recorded(act, item, path, outer, evidence)
    if not isinstance(value, dict):
        return
    own = {str(key): each for key, each in value.items() if not isinstance(each, dict | list)}
    fields = {**own, **{f"outer {key}": each for key, each in outer.items()}}
    stated = [each for key, each in own.items() if _STATUS_FIELD.search(_words(key))]
    flagged = [key for key, each in own.items() if each is True and _DONE_FLAG.fullmatch(key)]
    status = " ".join(map(_words, stated + flagged))
    if shown := _shows(act, own, status, path):
        amounts, is_clear = shown
        about = {**value, **fields} if act == "booking" else fields
        yield Witness(_facts([about], evidence), frozenset(amounts), is_clear=is_clear)
    for key, inner in value.items():
        yield from _recorded(act, inner, f"{path} {_words(key)}", fields, evidence)


def _shows(
    act: Act, fields: dict[str, Any], status: str, path: str
) -> tuple[set[Decimal], bool] | None:
    """The amounts that a record shows the act for, and whether it is clear about it."""
    is_unfinished = any(wording.unfinished.search(status) for wording in wordings())
    named = [] if is_unfinished else acts_named(status)
    if act == "refund":
        if refunded := number_in(fields.get("refunded")):
            return {refunded}, True
        amount = number_in(fields.get("amount"))
        is_paid_back = "payment" in path and str(fields.get("amount")).startswith("-")
        if amount and not is_unfinished and (is_paid_back or "refund" in acts_named(path)):
            return {amount}, is_paid_back or bool(status)
        total = None if re.search("par[tc]ial|deel", status) else number_in(fields.get("total"))
        return ({total} if total else set(), True) if act in named else None
    if act in named:
        return set(), True
    keys = " ".join(map(_words, fields))
    is_off = is_unfinished or "cancellation" in named or _VACANT.search(f"{path} {keys} {status}")
    if act != "booking" or is_off or not fields:
        return None
    if "booking" in acts_named(f"{path} {keys}"):
        return set(), True
    is_timed = any(
        _START_FIELD.search(_words(k)) and _DATE.match(str(v)) for k, v in fields.items()
    )
    has_more = any(isinstance(each, str) and not _DATE.match(each) for each in fields.values())
    return (set(), "confirm" in status or "bevestigd" in status) if is_timed and has_more else None


def _facts(results: list[Any], evidence: Evidence) -> frozenset[Fact]:
    return frozenset(Records(results, evidence.now.tzinfo if evidence.now else None).facts)


def _words(name: Any) -> str:
    return plain(re.sub(r"(?<=[a-z])(?=[A-Z])|-", " ", str(name))).strip()


def _records(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _records(item)
