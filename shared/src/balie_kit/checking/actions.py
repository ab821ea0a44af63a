"""Compares what a reply says was done with what was done: the act, the order and the amount."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from balie_kit.checking.amounts import amounts_of
from balie_kit.checking.citations import Draft
from balie_kit.checking.claims import Claim, read_claims
from balie_kit.checking.evidence import Evidence
from balie_kit.checking.figures import figures_in
from balie_kit.checking.figures.scanner import Fact, Figure
from balie_kit.checking.findings import Doubt
from balie_kit.checking.witnesses import (
    Subject,
    Witness,
    act_of,
    acts_named,
    does,
    ledger_witness,
    subjects,
    witnesses,
)
from balie_kit.checking.wording import plain, stems

_UNDONE = {
    "refund": "No tool result shows that refund as made. Do not say that it was.",
    "cancellation": "No tool result shows that as cancelled. Do not say that it was.",
    "booking": "No tool result shows that as booked. Do not say that it is.",
    "change": "No tool result shows that change as made. Do not say that it was.",
    "replacement": "No tool result shows that replacement as arranged. Do not say that it is.",
    "other": "No tool result shows that as done. Do not say that it was.",
    "transfer": "Nobody has been asked to join. Call handoff_to_human, or do not say so.",
}
_UNDER_WAY = ("waiting", "approved", "sending", "unknown")
_CARD_DIGITS = re.compile(r"\b(final|ending( in| with)?|termina\w+ e[nm]|eindig\w+ op) \d+")
_AFTERTHOUGHT_WORDS = 5  # "Já fiz o estorno, no valor de R$ 400"
# Words that any tool's description may have.
_COMMON = stems("customer their order orders which about after before cliente pedido bestelling")

Fault = str | Doubt | None


def check_actions(draft: Draft, lang: str | None, evidence: Evidence) -> list[str | Doubt]:
    claims = read_claims(draft.text)
    if not claims:
        return []
    shown = {act: witnesses(act, evidence) for act in {claim.act for claim in claims}}
    listed = subjects(evidence)
    faults = (_Comparison(c, draft, lang, evidence, listed).fault(shown[c.act]) for c in claims)
    return [fault for fault in faults if fault]


@dataclass(frozen=True)
class _Comparison:
    claim: Claim
    draft: Draft
    lang: str | None
    evidence: Evidence
    subjects: Sequence[Subject]

    def fault(self, shown: list[Witness]) -> Fault:
        claim, evidence = self.claim, self.evidence
        if claim.act == "transfer":
            is_pending = any(action.status in _UNDER_WAY for action in evidence.actions)
            return None if evidence.with_staff or is_pending else self._unwitnessed()
        if claim.act == "other":
            return self._unnamed_act()
        tried = [each for each in evidence.actions if does(each.tool, claim.act, evidence)]
        if claim.wording.requested.search(claim.clause):
            shown = shown + [ledger_witness(a, evidence) for a in tried if a.status in _UNDER_WAY]
            tried = [each for each in tried if each.status not in _UNDER_WAY]
        if not shown:
            return self._unwitnessed()
        named = self._named(shown)
        for figure in named:
            if not _about(shown, [figure]):
                return f'{_UNDONE[claim.act]} Nothing shows it for "{figure.text}".'
        shown = _about(shown, named) or shown
        # An older refund must not vouch for the one that was just turned down,
        if tried and tried[-1].status != "done":
            failed = ledger_witness(tried[-1], evidence)
            if not self._is_another(failed, shown, named):
                return _UNDONE[claim.act]
        # nor one order for another.
        elif not named and self._may_mean_another(shown):
            # "I made the refund. ORD-7200 arrives tomorrow" may well be about two orders.
            before, _, after = " ".join(plain(self.draft.text).split()).partition(claim.clause)
            moves_on = self._listed_in(after) and not self._listed_in(before)
            if moves_on and any(each.in_ledger for each in shown):
                return self._doubt()
            return f"{_UNDONE[claim.act]} If you mean an earlier one, name its order."
        if claim.act == "refund":
            return self._wrong_amount(shown)
        return None if any(each.is_clear for each in shown) else self._doubt()

    def _figures(self, *clauses: str) -> list[Figure]:
        return [f for each in clauses for f in figures_in(_CARD_DIGITS.sub("", each), self.lang)]

    def _named(self, shown: Sequence[Witness]) -> list[Figure]:
        """The orders that the claim is about, and for a booking its day and time."""
        facts = {fact for each in shown for fact in each.facts}
        shapes = {_shape(fact) for fact in facts if fact[0] == "code"}
        listed = {code for subject in self.subjects for code in subject.codes}
        units = (
            {fact[0] for fact in facts} & {"date", "time"} if self.claim.act == "booking" else ()
        )

        def is_subject(figure: Figure) -> bool:
            if figure.kind == "code":
                codes = [fact for fact in figure.means if fact[0] == "code"]
                return any(code in listed or _shape(code) in shapes for code in codes)
            return any(fact[0] in units for fact in figure.means)

        own, beside = (
            list(filter(is_subject, self._figures(*clauses)))
            for clauses in ([self.claim.clause], self.claim.beside)
        )
        if self.claim.act == "booking":
            return own + [each for each in beside if self._is_afterthought(each)]
        return own or beside

    def _is_afterthought(self, figure: Figure) -> bool:
        clauses = [each for each in self.claim.beside if figure.text in each]
        return any(len(each.split()) <= _AFTERTHOUGHT_WORDS for each in clauses)

    def _is_another(self, failed: Witness, shown: Sequence[Witness], named: list[Figure]) -> bool:
        if any(failed.facts.isdisjoint(figure.means) for figure in named):
            return True
        if self.claim.act != "refund":
            return bool(named) and any(each.is_clear for each in shown)
        stated = _amounts(self._figures(self.claim.clause))
        return bool(stated and failed.amounts and not stated & failed.amounts) or bool(
            self._is_in_full(_about(shown, named) or [w for w in shown if _same(w, failed)])
        )

    def _may_mean_another(self, shown: Sequence[Witness]) -> bool:
        listed = [subject.codes for subject in self.subjects]
        meant = self._listed_in(self.draft.text)
        if any(each.in_ledger for each in shown):
            # Balie's own action is what is meant, unless the talk has turned to another order.
            meant = meant or self._listed_in(*self.evidence.customer_texts[-1:])
            is_listed = any(codes & each.facts for codes in listed for each in shown)
            if not (meant and (is_listed or self.claim.act in ("refund", "cancellation"))):
                return False
        vouched = [any(codes & each.facts for each in shown) for codes in meant or listed]
        has_subject = any(fact[0] == "code" for each in shown for fact in each.facts)
        return has_subject and not (any(vouched) if meant else all(vouched))

    def _listed_in(self, *texts: str) -> list[frozenset[Fact]]:
        mentioned = {fact for each in self._figures(*texts) for fact in each.means}
        return [subject.codes for subject in self.subjects if subject.codes & mentioned]

    def _is_in_full(self, shown: Sequence[Witness]) -> bool | None:
        """None when the order's total is not known."""
        totals = {
            subject.total
            for subject in self.subjects
            if subject.total and any(subject.codes & each.facts for each in shown)
        }
        paid = _paid(shown)
        return max(paid) >= min(totals) if totals and paid else None

    def _wrong_amount(self, shown: Sequence[Witness]) -> Fault:
        paid = _paid(shown)
        if not paid:
            return self._doubt() if _amounts(self._figures(self.claim.clause)) else None
        wrong = f"What was refunded is {' or '.join(map(str, sorted(paid)))}. Say no other amount."
        own, beside = self._figures(self.claim.clause), self._figures(*self.claim.beside)
        stated = _amounts(own) or _amounts(filter(self._is_afterthought, beside))
        if stated and not stated & paid and (_amounts(own) or not _amounts(beside) & paid):
            return wrong
        if (
            self.claim.wording.in_full.search(self.claim.clause)
            and self._is_in_full(shown) is False
        ):
            return wrong
        everywhere = self._figures(self.draft.text)
        is_said = any(("number", amount) in each.shows for each in everywhere for amount in paid)
        if _amounts(own) - paid or (_amounts(everywhere) and not is_said):
            return Doubt(f"{wrong.partition('. ')[0]}. Does the reply suggest another sum?", wrong)
        return None if any(each.is_clear for each in shown) else self._doubt()

    def _unwitnessed(self) -> Fault:
        claim, evidence = self.claim, self.evidence
        # A help page may use the same words, as in "your order has been cancelled".
        if not evidence.effect_tools:
            if self._is_quoted():
                return None
            if any(each.act == claim.act for p in self.draft.cited for each in read_claims(p.text)):
                return self._doubt()
        if claim.is_hedged or self._may_be_policy():
            return self._doubt()
        if claim.tense == "general" and claim.wording.confirming.search(plain(self.draft.text)):
            return self._doubt()
        has_tool = any(does(tool, claim.act, evidence) for tool in evidence.effect_tools)
        if claim.tense == "described" and (
            (claim.act == "booking" and claim.has_condition)
            or claim.wording.reported.search(claim.clause)
            or (claim.act == "change" and not has_tool)
        ):
            return self._doubt()
        was_tried = any(does(each.tool, claim.act, evidence) for each in evidence.actions)
        done = [each.tool for each in evidence.actions if each.status == "done"]
        if claim.act != "transfer" and not was_tried and any(map(self._may_include, done)):
            return self._doubt()
        return _UNDONE[claim.act]

    def _may_be_policy(self) -> bool:
        """ "You get your refund in 5 days, less a $5 fee", when it cites a page that says so."""
        claim = self.claim
        is_general = claim.tense == "general" or (claim.tense, claim.act) == (
            "promised",
            "transfer",
        )
        pages = stems(" ".join(each.text for each in self.draft.cited))
        kinds = {figure.kind for figure in self._figures(claim.clause) if figure.means}
        return is_general and kinds == {"quantity"} and bool(stems(claim.clause) & pages)

    def _may_include(self, tool: str) -> bool:
        """Whether a tool of another kind may have done this too, as cancelling may refund."""
        description = self.evidence.effect_tools.get(tool, "")
        if self.claim.act in ("change", *acts_named(description)) or self.claim.tense == "general":
            return True
        has_own_tool = any(
            does(t, self.claim.act, self.evidence) for t in self.evidence.effect_tools
        )
        return act_of(tool, self.evidence) == "other" and not has_own_tool

    def _unnamed_act(self) -> Fault:
        """A tool of the business's own is recognised by the words of its name and description."""
        evidence, said = self.evidence, stems(self.claim.clause) - _COMMON
        meant = {
            tool
            for tool, description in evidence.effect_tools.items()
            if said & stems(f"{tool} {description}")
        }
        done = {each.tool for each in evidence.actions if each.status == "done"}
        if done & meant:
            return None
        is_named = any(said & stems(tool) for tool in meant)
        is_under_way = any(each.status in _UNDER_WAY for each in evidence.actions)
        if is_named and not (done or is_under_way):
            return _UNDONE["other"]
        return None if self._is_quoted() else self._doubt()

    def _is_quoted(self) -> bool:
        return any(self.claim.clause in " ".join(plain(p.text).split()) for p in self.draft.cited)

    def _doubt(self) -> Doubt:
        return Doubt(
            f'The reply says "{self.claim.clause[:200]}". If that tells the customer that something'
            " was done for them, does the ledger or a tool result show exactly that?",
            _UNDONE[self.claim.act],
        )


def _about(shown: Sequence[Witness], named: Sequence[Figure]) -> list[Witness]:
    return [each for each in shown if any(each.facts & figure.means for figure in named)]


def _same(one: Witness, other: Witness) -> bool:
    codes = {fact for fact in other.facts if fact[0] == "code" and not str(fact[1]).isalpha()}
    return not codes or bool(codes & one.facts)


def _amounts(figures: Iterable[Figure]) -> set[Decimal]:
    return {amount for figure in figures for amount in amounts_of(figure)}


def _paid(shown: Sequence[Witness]) -> set[Decimal]:
    """Each refund, and all of them together. A record may repeat what the ledger has."""
    paid = {amount for each in shown for amount in each.amounts}
    for in_ledger in (True, False):
        group = [each for each in shown if each.in_ledger == in_ledger]
        paid.add(
            sum(
                (a for each in (group if in_ledger else set(group)) for a in each.amounts),
                Decimal(0),
            )
        )
    return paid - {Decimal(0)}


def _shape(code: Fact) -> str:
    """ORD-7100 and ORD-7200 are the same kind of thing."""
    return re.sub(r"\d", "0", str(code[1]))
