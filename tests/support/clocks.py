"""Moves Balie's clock, so that a test neither waits for a timer nor races against one."""

import time
from contextlib import contextmanager
from datetime import timedelta

from balie_kit import clock


def skip_time(monkeypatch, **span):
    now = clock.now
    monkeypatch.setattr(clock, "now", lambda: now() + timedelta(**span))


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
