"""`make chaos`: refunds, approvals and bookings under random kills and outages."""

import argparse
import logging
import math
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from balie_kit.logs import configure_logging
from tests.crash.storm import storm, stormy_stack
from tests.support.programs import Postgres, Redis, require_program
from tests.support.rag import rag_api


def keep_evidence(balie):
    """Beside the log: what each customer read and what was done for them, and the database."""
    with (balie.folder / "customers").open("w") as file:
        for customer in balie.sent:
            print(customer, balie.business.deeds[customer], balie.replies(customer), file=file)
    if (url := balie.desk.database_url).startswith("postgresql"):
        subprocess.run([require_program("pg_dump"), "-f", balie.folder / "dump.sql", url])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--minutes", type=float, default=math.inf, help="Stop killing by then.")
    options = parser.parse_args()
    configure_logging("error")
    logging.disable()  # the stand-ins would log each client that dies in mid-request
    folder = Path(tempfile.mkdtemp())
    print(f"Seed {options.seed}; logs in {folder}", flush=True)
    with ExitStack() as running:
        rag_url = str(running.enter_context(rag_api(folder)).base_url)
        postgres, redis = Postgres(durable=True), Redis()
        running.callback(postgres.close), running.callback(redis.stop)

        def run(name):
            backing = {"honours_keys": "no keys" not in name, "lease": 2, "confirm": 15, "sweep": 1}
            if "PostgreSQL" in name:
                backing |= {"database_url": postgres.new_database(), "redis": redis, "workers": 2}
            with stormy_stack(folder / name, rag_url, **backing) as balie:
                kills, seed = math.ceil(options.kills / 4), f"{options.seed} {name}"
                try:
                    figures, faults = storm(balie, kills, seed, options.minutes * 60)
                finally:
                    keep_evidence(balie)
            print(f"{name}: {figures['kills']} kills, {sum(faults.values())} faults", flush=True)
            return figures, faults

        names = [f"{db}, {keys}" for db in ("SQLite", "PostgreSQL") for keys in ("keys", "no keys")]
        with ThreadPoolExecutor() as pool:  # each spends much of its time waiting
            columns = list(pool.map(run, names))
    print(f"| | {' | '.join(names)} |\n|---{'|---:' * len(names)}|")
    tables = [counts | faults for counts, faults in columns]
    for row in tables[0]:
        print(f"| {row.capitalize()} | {' | '.join(str(table[row]) for table in tables)} |")
    sys.exit(any(any(faults.values()) for _, faults in columns))


if __name__ == "__main__":
    main()
