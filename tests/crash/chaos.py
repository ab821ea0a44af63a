"""`make chaos`: refund conversations under random SIGKILLs, on both stacks, with both shops."""

import argparse
import logging
import random
import signal
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

from balie_kit.logs import configure_logging
from tests.crash.stack import refunding, stack
from tests.support.programs import Postgres, Redis, wait_until
from tests.support.rag import rag_api


def storm(balie, kills, rng):
    # Slow enough that most kills find work under way.
    balie.desk.claude.brain = lambda request: refunding(request).after(rng.uniform(0, 0.1))
    calm = threading.Event()

    def customers():
        while not calm.wait(rng.uniform(0, 0.4)):
            known = list(balie.sent)[-10:]
            balie.write(rng.choice(known) if known and rng.random() < 0.4 else None)

    traffic = threading.Thread(target=customers)
    traffic.start()
    while (deaths := balie.deaths) < kills:
        balie.wait_until_serving()
        time.sleep(rng.uniform(0, 2.5))
        balie.send_signal(rng.randrange(len(balie.processes)), signal.SIGKILL)
        wait_until(lambda: balie.deaths > deaths)
    calm.set()
    traffic.join()
    return balie.audit()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    configure_logging("error")
    logging.disable()  # the stand-ins would log each client that dies in mid-request
    rng, folder, columns = random.Random(options.seed), Path(tempfile.mkdtemp()), {}
    print(f"Seed {options.seed}; logs in {folder}")
    with ExitStack() as running:
        rag_url = str(running.enter_context(rag_api(folder)).base_url)
        postgres, redis = Postgres(durable=True), Redis()
        running.callback(postgres.close), running.callback(redis.stop)
        for database in ("SQLite", "PostgreSQL"):
            for honours_keys in (True, False):
                name = f"{database}, {'keys' if honours_keys else 'no keys'}"
                backing = {"database_url": postgres.new_database(), "redis": redis, "workers": 2}
                backing = backing if database == "PostgreSQL" else {}
                with stack(
                    folder / name, rag_url, honours_keys=honours_keys, confirm=15, **backing
                ) as balie:
                    columns[name] = storm(balie, -(-options.kills // 4), rng)
    print(f"| | {' | '.join(columns)} |\n|---{'|---:' * len(columns)}|")
    tables = [counts | faults for counts, faults in columns.values()]
    for row in tables[0]:
        print(f"| {row.capitalize()} | {' | '.join(str(table[row]) for table in tables)} |")
    sys.exit(any(any(faults.values()) for _, faults in columns.values()))


if __name__ == "__main__":
    main()
