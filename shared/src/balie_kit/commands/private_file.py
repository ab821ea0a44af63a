"""Writes a file that holds customers' data."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from balie_kit.errors import Conflict, Invalid


@contextmanager
def new_private_file(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read it, and it appears whole or not at all."""
    if path.exists():
        raise Conflict(f"{path} exists already. Choose another name.")
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=".balie-", delete=False) as draft:
            try:
                yield draft
                draft.flush()
                os.fsync(draft.fileno())
                Path(draft.name).rename(path)
            finally:
                Path(draft.name).unlink(missing_ok=True)
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}.") from None
