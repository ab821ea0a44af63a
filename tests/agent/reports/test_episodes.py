"""What one counted conversation is. Times are in minutes."""

import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from balie_agent.reports.episodes import Event, Turn, episodes_in

DAY = 24 * 60
TURNS = ["confirmed", "answered", "asked", "unanswered", "no_question"]
EVENTS = ["waiting", "human", "bot", "approval", "reply", "unread"]
CAUSES = {"waiting": "no_answer", "human": "taken_over", "approval": "approval"}


def moment(minutes, kind, cause=None):
    at = datetime(2026, 5, 1, tzinfo=UTC) + timedelta(minutes=float(minutes))
    if kind in TURNS:
        return Turn(at, at, kind, f"run{minutes}", Decimal(1), cause)
    return Event(at, kind, cause or CAUSES.get(kind))


def cut(story):
    return episodes_in(moment(*each.split()) for each in story.split(","))


@pytest.mark.parametrize(
    ("story", "endings"),
    [
        ("0 answered, 50 answered, 100 answered", ["answered"]),
        ("0 answered, 61 answered", ["answered", "answered"]),
        ("0 answered, 300 no_question", ["answered"]),  # a late "thanks"
        ("0 answered, 300 no_question, 301 answered", ["answered", "answered"]),
        (f"0 answered, {2 * DAY} no_question", ["answered", "no_question"]),
        ("0 asked, 5 no_question, 600 answered", ["answered"]),
        (f"0 answered, 1 asked, {2 * DAY} answered", ["unanswered", "answered"]),
        ("0 answered, 1 confirmed, 2 unread", ["confirmed"]),
        ("0 confirmed, 1 answered", ["answered"]),  # they did not speak for the second answer
        ("0 answered, 1 approval", ["handed_off"]),
        (f"0 unanswered, 1 waiting, {3 * DAY} answered", ["handed_off"]),
        ("0 unanswered, 1 waiting, 500 bot, 600 answered", ["handed_off", "answered"]),
        ("0 answered, 200 human, 201 reply, 202 bot", ["handed_off"]),
        (f"0 answered, {2 * DAY} human, {2 * DAY} reply", ["answered", "unprompted"]),
        (f"0 unanswered, {2 * DAY} waiting undelivered", ["handed_off"]),
        (f"0 answered, {3 * DAY} waiting action", ["handed_off"]),
        (f"0 answered, {2 * DAY} waiting undelivered", ["answered", "unprompted"]),  # a reminder
        ("0 human, 0 reply, 200 unread", ["handed_off"]),
        ("0 unread", ["unprompted"]),  # a reaction to a template
    ],
)
def test_where_a_conversation_ends_and_what_came_of_it(story, endings):
    assert [each.ending for each in cut(story)] == endings


@pytest.mark.parametrize(
    ("story", "cause", "seconds", "is_waiting"),
    [
        ("0 unanswered, 1 waiting, 5 human, 7 reply, 9 reply", "no_answer", 360, False),
        ("0 unanswered, 1 waiting, 5 human", "no_answer", None, True),
        ("0 unanswered, 1 waiting, 5 bot", "no_answer", None, False),
        ("0 answered, 5 human, 7 reply", "taken_over", None, False),  # nobody was waiting
        ("0 unanswered failed, 180 reply", "failed", 10800, False),  # stored by a past release
    ],
)
def test_the_wait_for_a_person(story, cause, seconds, is_waiting):
    [it] = cut(story)
    assert (it.cause, it.first_reply_seconds, it.is_waiting) == (cause, seconds, is_waiting)


def test_no_cost_is_lost_and_nothing_that_a_person_touched_counts_as_resolved():
    chance = random.Random(16)
    for _ in range(500):
        minutes, moments = 0, []
        for _ in range(chance.randint(1, 12)):
            minutes += chance.choice([1, 1, 30, 90, DAY - 5, 3 * DAY])
            moments.append(moment(minutes, chance.choice(TURNS + EVENTS)))
        episodes = episodes_in(moments)
        assert sum(e.cost_usd for e in episodes) == sum(isinstance(m, Turn) for m in moments)
        for episode in episodes:
            assert (episode.ending == "handed_off") == bool(episode.cause)
            if episode.ending in ("answered", "confirmed"):
                during = {m.kind for m in moments if episode.started_at <= m.at <= episode.over_at}
                assert not during & {"waiting", "human", "approval", "reply"}
