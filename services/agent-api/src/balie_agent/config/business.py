"""Who the business is, and when its people are in."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo

import phonenumbers
from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from balie_kit.config_file import Section

Language = Literal["pt", "nl", "es", "en"]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]

_SPAN = re.compile(r"\s*(\d\d?):([0-5]\d)\s*[-–]\s*(\d\d?):([0-5]\d)\s*")


def _parse_spans(value: Any) -> list[tuple[timedelta, timedelta]]:
    spans = []
    for text in str(value).split(","):
        match = _SPAN.fullmatch(text)
        if not match:
            raise ValueError("write hours as `09:00-18:00` or `09:00-12:00, 13:00-18:00`")
        opens = timedelta(hours=int(match[1]), minutes=int(match[2]))
        closes = timedelta(hours=int(match[3]), minutes=int(match[4]))
        if not opens < closes <= timedelta(hours=24):
            raise ValueError("hours must end after they start, and by 24:00")
        spans.append((opens, closes))
    return sorted(spans)


def spell_spans(spans: Sequence[tuple[timedelta, timedelta]]) -> str:
    def clock_time(offset: timedelta) -> str:
        return "{:02}:{:02}".format(*divmod(offset // timedelta(minutes=1), 60))

    return ", ".join(f"{clock_time(opens)}-{clock_time(closes)}" for opens, closes in spans)


def _country(code: str) -> str:
    if code.upper() not in phonenumbers.SUPPORTED_REGIONS:
        raise ValueError("use a two-letter country code, such as BR")
    return code.upper()


Spans = Annotated[
    list[tuple[timedelta, timedelta]], BeforeValidator(_parse_spans), PlainSerializer(spell_spans)
]


class Business(Section):
    name: str | None = None
    language: Language = "en"
    timezone: ZoneInfo = ZoneInfo("UTC")
    country: Annotated[str, AfterValidator(_country)] | None = (
        None  # of phones kept without their code
    )
    hours: dict[Weekday, Spans] = Field(default_factory=dict)  # none: always open
    closed_on: list[date] = Field(default_factory=list)

    def next_opening(self, moment: datetime) -> datetime | None:
        """When staff are back, in local time; None if they are in now."""
        if not self.hours and not self.closed_on:
            return None
        local = moment.astimezone(self.timezone)
        all_day = [(timedelta(), timedelta(hours=24))]
        for ahead in range(366):
            day = local.date() + timedelta(days=ahead)
            if day in self.closed_on:
                continue
            midnight = datetime.combine(day, time(), self.timezone)
            weekday = get_args(Weekday)[day.weekday()]
            for opens, closes in self.hours.get(weekday, []) if self.hours else all_day:
                if local < midnight + closes:
                    return midnight + opens if local < midnight + opens else None
        return None
