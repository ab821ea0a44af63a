"""The options of one invocation, and the servers that its benchmarks share."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import httpx
import yaml

from balie_kit.keys import new_secret
from benchmarks import processes
from benchmarks.processes import Server
from benchmarks.report import Failed
from tests.support.programs import Postgres, Redis

Size = TypeVar("Size")


@dataclass(frozen=True)
class Installation:
    """A folder with a balie.yaml and a migrated database."""

    folder: Path
    variables: dict[str, str]

    def start(self, *command: str, as_: str = "balie_cli") -> AbstractContextManager[Server]:
        return processes.server([as_, *command], self.folder, self.variables)

    @contextmanager
    def client(self, server: Server) -> Iterator[httpx.Client]:
        def check(response: httpx.Response) -> None:
            if response.is_error:
                raise server.failure(f"answered {response.url.path} with {response.read()!r}")

        with httpx.Client(
            base_url=server.url,
            headers={"Authorization": f"Bearer {self.variables['BALIE_ADMIN_KEY']}"},
            event_hooks={"response": [check]},
            timeout=900,
            trust_env=False,
        ) as client:
            yield client


@dataclass
class Rig:
    rows: list[str]
    data: Path
    peers: Path | None  # none: measure Balie alone
    repeats: int
    quick: bool
    all_questions: bool
    profile: Path | None
    closing: ExitStack = field(default_factory=ExitStack)

    def size(self, full: Size, quick: Size) -> Size:
        return quick if self.quick else full

    @cached_property
    def postgres(self) -> Postgres:
        postgres = Postgres(durable=True)
        self.closing.callback(postgres.close)
        return postgres

    @property
    def postgres_pid(self) -> int:
        return int((self.postgres.folder / "data/postmaster.pid").read_text().split()[0])

    def production(self) -> dict[str, str]:
        """The variables for a new PostgreSQL database, and Redis."""
        database = self.postgres.new_database()
        return {"BALIE_DATABASE_URL": database, "BALIE_REDIS_URL": self._redis.url}

    @cached_property
    def _redis(self) -> Redis:
        redis = Redis()
        self.closing.callback(redis.stop)
        return redis

    @contextmanager
    def install(self, config: Mapping[str, Any], **variables: str) -> Iterator[Installation]:
        variables.setdefault("BALIE_JUDGE_MODEL", "off")
        variables |= {
            "BALIE_ADMIN_KEY": new_secret(),
            "BALIE_REQUESTS_PER_MINUTE": "1000000",
        }
        with tempfile.TemporaryDirectory(prefix="balie-benchmark-") as name:
            folder = Path(name)
            if config:
                (folder / "balie.yaml").write_text(yaml.safe_dump(config))
            processes.run(["balie_cli", "migrate"], folder, variables)
            yield Installation(folder, variables)


def claude_at(url: str) -> dict[str, str]:
    return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "stand-in"}


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failed(otherwise)
