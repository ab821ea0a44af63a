"""Cuts a chat, which can last for years, into the conversations that the overview counts.

An episode begins when the customer asks something, and is over after an hour of silence. It goes
on for a day if the agent asked them something, and for as long as it waits for or is with a
person. What follows within a day and asks nothing new, such as "thanks", still belongs to it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal

from balie_agent.schema.reports import Ending
from balie_contracts.conversations import HandoffCause

SILENCE = timedelta(hours=1)
DAY = timedelta(days=1)
TurnKind = Literal["confirmed", "answered", "asked", "unanswered", "no_question"]


@dataclass(frozen=True, slots=True)
class Turn:
    """A run: what the customer wrote, and what the agent made of it."""

    at: datetime
    until: datetime
    kind: TurnKind
    run_id: str | None = None
    cost_usd: Decimal = Decimal(0)
    cause: HandoffCause | None = None  # if it handed off, as far as the run itself tells


@dataclass(frozen=True, slots=True)
class Event:
    """A change of state, a request for `approval`, a `reply` by staff, or a message `unread`."""

    at: datetime
    kind: Literal["waiting", "human", "bot", "approval", "reply", "unread"]
    cause: HandoffCause | None = None

    @property
    def until(self) -> datetime:
        return self.at


Moment = Turn | Event


@dataclass(frozen=True)
class Summary:
    started_at: datetime
    over_at: datetime
    back_by: datetime
    ending: Ending
    cause: HandoffCause | None
    first_reply_seconds: int | None
    is_waiting: bool
    first_run_id: str | None
    cost_usd: Decimal


def episodes_in(moments: Iterable[Moment]) -> list[Summary]:
    episodes: list[list[Moment]] = []
    for piece in _between_silences(sorted(moments, key=lambda moment: moment.at)):
        if episodes and not _questions(piece) and _follows_from(episodes[-1], piece[0]):
            episodes[-1] += piece
        else:
            episodes.append(piece)
    return [_summary(episode) for episode in episodes]


def _follows_from(episode: list[Moment], moment: Moment) -> bool:
    """A reply or an action can be given up on days later, and only then is a person needed."""
    is_owed = [turn.kind for turn in _questions(episode)[-1:]] == ["unanswered"]
    is_given_up = moment.cause == "action" or (moment.cause == "undelivered" and is_owed)
    return is_given_up or moment.at <= episode[-1].until + DAY


def _between_silences(moments: list[Moment]) -> Iterator[list[Moment]]:
    piece: list[Moment] = []
    over_at, is_with_staff = None, False
    for moment in moments:
        if over_at and moment.at > over_at and not is_with_staff:
            yield piece
            piece = []
        piece.append(moment)
        if moment.kind in ("waiting", "human", "bot"):
            is_with_staff = moment.kind != "bot"
        # A "hello" does not answer the agent's question, so it does not shorten the wait.
        is_aside = moment.kind in ("no_question", "unread")
        over_at = max(over_at, _over_at(moment)) if over_at and is_aside else _over_at(moment)
    if piece:
        yield piece


def _over_at(last: Moment) -> datetime:
    return last.until + (DAY if last.kind == "asked" else SILENCE)


def _questions(moments: list[Moment]) -> list[Turn]:
    return [each for each in moments if isinstance(each, Turn) and each.kind != "no_question"]


def _summary(moments: list[Moment]) -> Summary:
    turns, questions = [each for each in moments if isinstance(each, Turn)], _questions(moments)
    events = [each for each in moments if isinstance(each, Event)]
    if not any(event.kind == "waiting" for event in events):
        # From before changes of state were kept, there is only the run that asked for a person.
        asked = [Event(turn.until, "waiting", turn.cause) for turn in turns if turn.cause]
        events = sorted(asked + events, key=lambda event: event.at)
    cause = next((event.cause for event in events if event.cause), None)
    if cause is None and any(event.kind == "reply" for event in events):
        cause = "taken_over"

    ending: Ending
    if not (turns or (cause and any(event.kind == "unread" for event in events))):
        ending, cause = "unprompted", None
    elif cause:
        ending = "handed_off"
    elif questions:
        ending = "unanswered" if questions[-1].kind == "asked" else questions[-1].kind
    else:
        ending = "no_question"
    last = (questions or moments)[-1]
    seconds, is_owed = _first_reply(events) if cause else (None, False)
    states = [each.kind for each in moments if each.kind in ("waiting", "human", "bot")]
    return Summary(
        started_at=(questions or moments)[0].at,
        over_at=_over_at(last),
        back_by=last.until + DAY,
        ending=ending,
        cause=cause,
        first_reply_seconds=seconds,
        is_waiting=is_owed and bool(states) and states[-1] != "bot",
        first_run_id=next((turn.run_id for turn in questions + turns), None),
        cost_usd=sum((turn.cost_usd for turn in turns), Decimal(0)),
    )


def _first_reply(events: list[Event]) -> tuple[int | None, bool]:
    """Seconds from the first request for a person to their reply; or whether it is yet to come."""
    asked_at = next((event.at for event in events if event.kind == "waiting"), None)
    if asked_at is None:
        return None, False
    since = asked_at.replace(microsecond=0)  # a channel may date a reply to the second
    for event in events:
        if event.kind == "reply" and event.at >= since:
            return max(0, round((event.at - asked_at).total_seconds())), False
    return None, True
