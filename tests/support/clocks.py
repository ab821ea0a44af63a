"""Moves Balie's clock, so that a test neither waits for a timer nor races against one."""

import time
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from balie_kit import clock


def skip_time(monkeypatch, **span):
    """Skips add up in one function, since a thousand nested ones would overflow the stack."""
    now, ahead = getattr(clock.now, "args", (clock.now, timedelta()))
    monkeypatch.setattr(clock, "now", partial(_later, now, ahead + timedelta(**span)))


def _later(now, ahead):
    return now() + ahead


def set_pace(monkeypatch, pace):
    """From now on, each real second is `pace` seconds on the clock."""
    start, started = clock.now(), time.monotonic()
    monkeypatch.setattr(
        clock, "now", lambda: start + timedelta(seconds=(time.monotonic() - started) * pace)
    )


@contextmanager
def slowed(monkeypatch):
    """Meanwhile no retry falls due, however long the test takes. Times still keep their order."""
    set_pace(monkeypatch, 0.01)
    try:
        yield
    finally:
        set_pace(monkeypatch, 1)
