"""Search while a large file is being ingested into the very collection that is searched."""

import random
import time
from collections.abc import Iterator

from balie_contracts.documents import JobInfo
from benchmarks.library import Library, questions_of
from benchmarks.report import Row, Target, compared, note, p95
from benchmarks.rig import Rig, require
from tests.support.programs import wait_until

_COLLECTION = "busy"


def measure(rig: Rig, library: Library) -> Iterator[Row]:
    searched, added = library.sets
    library.ingest(_COLLECTION, searched.documents)
    queries = [each.question for each in questions_of(searched)[: rig.size(40, 4)]]
    library.search(_COLLECTION, queries[0])
    idle = [_search_all(library, queries) for _ in range(rig.repeats)]

    # Each copy has its own title, so no chunk's vectors can be used again.
    copies = [
        each.model_copy(update={"id": f"{each.id}-{n}", "title": f"{each.title} {n}"})
        for n in range(rig.size(5, 100) * rig.repeats)
        for each in added.documents
    ]
    job_id = library.upload(_COLLECTION, copies, wait=False).id
    path = f"/v1/collections/{_COLLECTION}/jobs/{job_id}"

    def job() -> JobInfo:
        return JobInfo.model_validate_json(library.client.get(path).content)

    wait_until(lambda: job().progress.chunks_embedded, what="the ingest to begin")
    before, started = job().progress.chunks_embedded, time.monotonic()
    busy = [_search_all(library, queries) for _ in range(rig.repeats)]
    after = job()
    require(after.status == "running", f"The ingest was {after.status} before the last search.")
    embedded = after.progress.chunks_embedded - before
    note(f"  {embedded} chunks were embedded in {time.monotonic() - started:.0f} s of searching")
    library.delete(_COLLECTION)  # which cancels the job
    work = "Search during a large ingest, p95"
    yield compared(work, "ms", busy, idle, "Balie, idle", Target("at most", 2), p95)


def _search_all(library: Library, queries: list[str]) -> list[float]:
    """With pauses, in which the ingest takes the cores back, as it would between customers."""
    pauses, times = random.Random(0), []
    for query in queries:
        time.sleep(pauses.uniform(0.02, 0.08))
        times.append(library.search(_COLLECTION, query)[0])
    return times
