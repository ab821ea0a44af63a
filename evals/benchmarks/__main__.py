"""Measures Balie beside its peers, and prints a Markdown table. See docs/benchmarks.md."""

import argparse
import os
import platform
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
import pytest

from benchmarks import knowledge, model_use, questions, runs, tables, whatsapp, workers
from benchmarks.processes import ROOT
from benchmarks.report import Failed, Row, note, table
from benchmarks.rig import Rig
from benchmarks.year import rows as year

# The rows of one group share its servers.
GROUPS: dict[tuple[str, ...], Callable[[Rig], Iterator[Row]]] = {
    ("search", "ingestion", "memory", "busy", "scale"): knowledge.measure,
    ("tables",): tables.measure,
    ("runs",): runs.measure,
    ("idle", "steady", "receipts", "webhooks"): whatsapp.measure,
    ("trips", "stored", "crowd"): questions.measure,
    ("cost", "faq"): model_use.measure,
    ("workers",): workers.measure,
    ("inbox-search", "year"): year.measure,
}
ROWS = [name for names in GROUPS for name in names]


def parse() -> Rig:
    parser = argparse.ArgumentParser("make bench ARGS=", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; default: all")
    add("--data", type=Path, default=ROOT.parent / "shared/data", help="the question sets")
    add("--peers", type=Path, default=ROOT / ".tools/peers", help="their environment")
    add("--no-peers", action="store_true", help="leave out Haystack, LangGraph and Pydantic AI")
    add("--repeats", type=int, choices=range(1, 10), metavar="1-9", help="default: 3")
    add("--all-questions", action="store_true", help="search every test question, not a sample")
    add("--profile", type=Path, metavar="FILE", help="for `runs`: py-spy's profile of the worker")
    add("--quick", action="store_true", help="only show that it works; the figures mean nothing")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"there is no row `{unknown[0]}`; choose from {', '.join(ROWS)}")
    return Rig(
        rows=options.rows or ROWS,
        data=options.data,
        peers=None if options.no_peers else options.peers.absolute(),
        repeats=options.repeats or (1 if options.quick else 3),
        quick=options.quick,
        all_questions=options.all_questions,
        profile=options.profile,
    )


def machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB,"
        f" Python {platform.python_version()}, {psutil.cpu_percent(1):.0f}% busy at the start."
    )


def main() -> int:
    """One group's failure costs neither the others' figures nor its own finished rows."""
    rig = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    footer = machine() + " A quick run: the figures mean nothing." * rig.quick
    rows: list[Row] = []
    problems: list[str] = []
    with rig.closing:
        for names, measure in GROUPS.items():
            if not (wanted := ", ".join(name for name in names if name in rig.rows)):
                continue
            note(f"{wanted}:")
            started = time.monotonic()
            try:
                for row in measure(rig):
                    rows.append(row)
                    note(f"  {row.work}: {row.ours} ({time.monotonic() - started:.0f} s in)")
            except (Failed, pytest.skip.Exception, pytest.fail.Exception) as error:
                problems.append(f"{wanted}: {error}")
            except Exception:
                problems.append(f"{wanted}: {traceback.format_exc()}")
            except KeyboardInterrupt:
                problems.append(f"{wanted}: interrupted")
                break
    if rows:
        print(f"\n{table(rows)}\n\n{footer}", flush=True)
    for problem in problems:
        note(f"\nNot measured in full: {problem}")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
