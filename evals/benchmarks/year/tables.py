"""The rows of a generated history, as one INSERT … SELECT for each table.

Conversation `n` counts back from the newest, so a shorter history is the end of a longer one. Each
has a customer of its own, who writes three times and gets three replies.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Insert,
    Integer,
    MetaData,
    Table,
    Text,
    case,
    cast,
    func,
    insert,
    literal,
    select,
    true,
    union_all,
)

from balie_agent.channels.whatsapp.tables import MessagePart
from balie_agent.schema.conversations import Attachment, Contact, Conversation, Customer, Message
from balie_agent.schema.effects import Effect
from balie_agent.schema.inbox import InboxItem
from balie_agent.schema.outbox import Delivery
from balie_agent.schema.outreach import Outreach
from balie_agent.schema.reports import Episode, StateChange
from balie_agent.schema.runs import Run, Step
from balie_agent.schema.staff import GoldenMark
from balie_kit.columns import UtcDateTime
from benchmarks.webhook_load import NUMBER
from benchmarks.year.talk import LINES, NAMES, OLD_WORD

_NEWEST = 900_000  # keys count up to this
TEXTS = Table(
    "seed_texts",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("text", Text),
    prefixes=["TEMPORARY"],
)
NUMBERS = Table(
    "seed_numbers", MetaData(), Column("key", Integer, primary_key=True), prefixes=["TEMPORARY"]
)


def key_of(n: int) -> int:
    return _NEWEST - n


def id_of(prefix: str, n: int) -> str:
    return f"{prefix}_0000{key_of(n)}"


def phone_of(n: int) -> str:
    return f"55119{60_000_000 + n * 7919 % 39_999_983}"


def _text(number: Any) -> ColumnElement[str]:
    return cast(number, Text)


def _line(number: Any) -> ColumnElement[str]:
    return select(TEXTS.c.text).where(TEXTS.c.id == number).scalar_subquery()


def _each_of(count: int) -> Any:
    return union_all(*(select(literal(k).label("k")) for k in range(count))).subquery().c.k


def _rows(model: Any, where: Any, *parts: Any, **values: Any) -> Insert:
    """A row for each conversation and each value of `parts`, oldest first."""
    columns = [
        value if isinstance(value, ColumnElement) else literal(value, model.__table__.c[name].type)
        for name, value in values.items()
    ]
    source: Any = NUMBERS
    for part in parts:
        source = source.join(part.table, true())
    rows = select(*columns).select_from(source).where(where).order_by(NUMBERS.c.key, *parts)
    return insert(model).from_select(list(values), rows)


@dataclass(frozen=True)
class History:
    is_sqlite: bool
    now: datetime
    a_day: float  # conversations

    n = _NEWEST - NUMBERS.c.key
    is_handed_off = n % 10 == 3
    is_waiting = is_handed_off & (n < 200)
    is_with_staff = is_handed_off & n.between(200, 299)

    def statements(self) -> Iterator[Insert]:
        for part in (self._people, self._messages, self._runs, self._traffic, self._rest):
            yield from part()

    def _id(self, prefix: str) -> ColumnElement[str]:
        return f"{prefix}_0000" + _text(NUMBERS.c.key)

    def _at(self, seconds: Any = 0) -> ColumnElement[datetime]:
        """So long after the conversation began."""
        ago = 600 + self.n * round(86400 / self.a_day) - seconds
        now = literal(self.now, UtcDateTime)
        if self.is_sqlite:
            return func.strftime("%Y-%m-%d %H:%M:%f000", now, "-" + _text(ago) + " seconds")
        return now - ago * literal(timedelta(seconds=1))  # type: ignore[no-any-return]

    def _in_last(self, days: int) -> ColumnElement[bool]:
        return self.n < round(days * self.a_day)

    def _people(self) -> Iterator[Insert]:
        n, ours = self.n, {"account": "default", "created_at": self._at()}
        phone = "55119" + _text(60_000_000 + n * 7919 % 39_999_983)
        name = _line(2 * LINES + n % len(NAMES))
        yield _rows(Customer, true(), id=self._id("cust"), phone=phone, name=name, **ours)
        theirs = {"channel": "whatsapp", "customer_id": self._id("cust")}
        address = "BR." + _text(NUMBERS.c.key)
        yield _rows(Contact, true(), account="default", address=address, **theirs)
        yield _rows(
            Conversation,
            true(),
            id=self._id("conv"),
            search_mark=None,
            agent="support",
            thread=NUMBER,
            language="pt",
            state=case((self.is_waiting, "waiting"), (self.is_with_staff, "human"), else_="bot"),
            assignee=case((self.is_with_staff, "Ana")),
            waiting_since=case((self.is_waiting, self._at(150))),
            introduced=True,
            customer_wrote_at=self._at(120),
            active_at=self._at(150),
            **ours,
            **theirs,
        )

    def _messages(self) -> Iterator[Insert]:
        n, k = self.n, _each_of(6)
        is_in, is_staff = k % 2 == 0, self.is_handed_off & ~self.is_waiting & (k == 5)
        is_long_ago = self._in_last(330) & ~self._in_last(300) & (n % 5 == 0)
        extra = case(
            (k == 2, " ORD-" + _text(NUMBERS.c.key)),
            (is_long_ago & (k == 0), f" black {OLD_WORD}"),
            else_="",
        )
        is_draft = (n < 50) & (n % 10 == 1) & (k == 5)
        yield _rows(
            Message,
            true(),
            k,
            id=NUMBERS.c.key * 6 + k,
            conversation_id=self._id("conv"),
            author=case((is_in, "customer"), (is_staff, "staff"), else_="bot"),
            status=case((is_in, "received"), (is_draft, "draft"), else_="read"),
            text=_line(k % 2 * LINES + (n * (k + 1) + n // LINES * k * k) % LINES).concat(extra),
            details={},
            external_id="wamid.seed" + _text(NUMBERS.c.key * 6 + k),
            run_id=self._id("run") + _text(k // 2),
            sent_at=self._at(k * 30),
        )
        file = {"media_type": "application/pdf", "size": 5, "content": b"%PDF-"}
        name = "nota-" + _text(n) + ".pdf"
        yield _rows(Attachment, n % 25 == 0, message_id=NUMBERS.c.key * 6, filename=name, **file)

    def _runs(self) -> Iterator[Insert]:
        n, k, position = self.n, _each_of(3), _each_of(3)
        id, hands_off = self._id("run") + _text(k), self.is_handed_off & (k == 2)
        fails = hands_off & (n % 100 == 3)
        yield _rows(
            Run,
            true(),
            k,
            id=id,
            account="default",
            agent="support",
            conversation_id=self._id("conv"),
            principal="customer",
            owner=self._id("cust"),
            status=case((fails, "failed"), else_="completed"),
            failure_reason=case((fails, "model_unavailable")),
            outcome=case((k == 0, "small_talk"), (hands_off, "handed_off"), else_="answered"),
            handoff=hands_off,
            unanswered=case((hands_off & (n % 20 == 13), _line(n % 50))),
            final_answer=_line(LINES + n % LINES),
            **{name: [] for name in ("sources", "options", "passages", "tool_calls")},
            turns_used=k,
            tokens_used=k * (2000 + n % 999),
            cost_usd=Decimal("0.004"),
            **{name: self._at(k * 60) for name in ("created_at", "not_before", "started_at")},
            ended_at=self._at(k * 60 + 30),
        )
        yield _rows(
            Step,
            (k > 0) | (position == 0),
            k,
            position,
            run_id=id,
            position=position,
            kind=case(((k == 0) | (position == 2), "end"), (position == 0, "model"), else_="tool"),
            data={"name": "lookup_order", "result": "ok"},
            tokens=0,
            cost_usd=Decimal(0),
            created_at=self._at(k * 60 + position),
        )

    def _traffic(self) -> Iterator[Insert]:
        """As the hourly pruning leaves it."""
        k, is_kept = _each_of(3), self._in_last(29)
        id, at = NUMBERS.c.key * 3 + k, self._at(k * 60)
        yield _rows(
            InboxItem,
            true(),
            k,
            key=_text(id),
            account="default",
            channel="whatsapp",
            kind="message",
            lane=case((is_kept, self._id("cust")), else_=""),
            body=case((is_kept, "{}")),
            customer_id=case((is_kept, self._id("cust"))),
            status="handled",
            attempts=0,
            received_at=at,
        )
        yield _rows(
            Delivery,
            is_kept,
            k,
            id=id,
            account="default",
            destination="whatsapp",
            lane=self._id("conv"),
            conversation_id=self._id("conv"),
            message_id=id * 2 + 1,
            payload={},
            status="sent",
            due_at=at,
            created_at=at,
        )
        yield _rows(
            MessagePart,
            is_kept,
            k,
            id=_text(id),
            delivery_id=id,
            kind="text",
            text="",
            status="read",
            **dict.fromkeys(("position", "attempts", "refused_attempt", "failures"), 0),
            resent=False,
            due_at=at,
            external_id="wamid.seed" + _text(id * 2 + 1),
        )

    def _rest(self) -> Iterator[Insert]:
        n, k, at = self.n, _each_of(3), self._at(150)
        its = {"conversation_id": self._id("conv")}
        ours = its | {"account": "default"}
        so_far = case((self.is_waiting, 0), (self.is_with_staff, 1), else_=2)
        state = case((k == 0, "waiting"), (k == 1, "human"), else_="bot")
        changed = self.is_handed_off & (k <= so_far)
        yield _rows(StateChange, changed, k, state=state, cause="other", at=at, **its)
        ours |= {"agent": "support", "customer_id": self._id("cust")}
        yield _rows(
            Episode,
            true(),
            as_of=at,
            started_at=self._at(),
            over_at=at,
            back_by=at,
            ending=case((self.is_handed_off, "handed_off"), else_="answered"),
            cause=case((self.is_handed_off, "other")),
            is_waiting=self.is_waiting,
            first_run_id=self._id("run") + "0",
            cost_usd=Decimal("0.012"),
            **ours,
        )
        is_asked, is_open = n % 40 == 4, n < 100
        yield _rows(
            Effect,
            n % 20 == 4,
            id=self._id("eff"),
            operation="issue_refund",
            subject=self._id("order"),
            sequence=0,
            variant="",
            amount="10.00",
            status=case((is_asked & is_open, "waiting"), else_="done"),
            approval=case((is_asked & is_open, "pending"), (is_asked, "approved")),
            approval_reason="It is over the limit.",
            expires_at=self.now + timedelta(days=3),
            run_id=self._id("run") + "1",
            label="reembolso",
            arguments={"order_number": "ORD-1042", "amount": "10.00"},
            context={},
            created_at=at,
            **ours,
        )
        sent: dict[str, Any] = its | {"account": "default"}
        sent |= {"message_id": NUMBERS.c.key * 6 + 1}
        said = {
            "text": "",
            "request_digest": "",
            "details": {"template": {"name": "hi", "language": "pt_BR"}},
        }
        yield _rows(
            Outreach, n % 20 == 5, id=self._id("out"), send_at=at, created_at=at, **sent, **said
        )
        label = {"answerable": False, "lang": "pt", "document_ids": [], "answers": []}
        by = {"marked_by": "Ana", "marked_at": at, "question": "Qual o prazo?"}
        yield _rows(GoldenMark, n < 20, id=self._id("mark"), **sent, **label, **by)
