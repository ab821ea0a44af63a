"""`balie` without its sweeps and chores, which come each second whether or not anyone writes."""

from unittest.mock import patch

from balie_cli.main import main
from balie_kit.work import worker

if __name__ == "__main__":
    build = worker.Worker.__init__
    worker.SWEEP_SECONDS = 3600
    with patch.object(worker.Worker, "__init__", lambda self, queues, _: build(self, queues, [])):
        main()
