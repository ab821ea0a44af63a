"""The process that `sandbox` starts: reads one file after another until its input closes."""

import json
import os
import pickle
import resource
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from balie_kit.errors import BalieError
from balie_rag.ingestion.readers.formats import read
from balie_rag.ingestion.readers.limits import MB
from balie_rag.ingestion.readers.sandbox import out_of_memory
from balie_rag.ingestion.readers.source import Source
from balie_rag.ingestion.readers.text import one_line


def main() -> None:
    replies = os.fdopen(os.dup(1), "w", encoding="ascii")
    # What parsers print would corrupt the replies, or put a document's text in the log.
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    warnings.simplefilter("ignore")
    os.nice(5)  # searches go first
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Unhandled, the alarm ends the process even inside native code, and even if orphaned.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    with suppress(EOFError):
        while True:
            for reply in _replies(pickle.load(sys.stdin.buffer)):
                replies.write(json.dumps(reply) + "\n")
            replies.flush()


def _replies(source: Source) -> Iterator[tuple[str, Any]]:
    # Stops an allocation too sudden for the parent to see. It counts reserved memory too, hence
    # the margin.
    with suppress(ValueError, OSError):
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (2 * source.limits.parse_memory_mb * MB, hard))
    signal.setitimer(signal.ITIMER_REAL, source.limits.parse_seconds)
    try:
        documents = read(source)
    except BalieError as error:
        yield type(error).__name__, one_line(str(error))
    except MemoryError:
        yield "TooLarge", str(out_of_memory(source.limits))
    except RecursionError:
        yield "Invalid", "its content is nested too deeply."
    except BaseException as error:  # a panic in a Rust library is no Exception
        cause = one_line(f"{type(error).__name__}: {str(error)[:200]}")
        yield "Invalid", f"it is damaged, or not a {source.format.upper()} file ({cause})."
    else:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for document in documents:
            yield "document", {**vars(document), "parts": []}
            yield from (("part", vars(part)) for part in document.parts)
        yield "end", None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


if __name__ == "__main__":
    main()
