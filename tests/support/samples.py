"""Real files that may not be published, and so are kept in a folder `shared` beside the clone."""

from pathlib import Path

import pytest


def samples(name):
    """That folder of them. The test is skipped where it is missing, in CI too."""
    folder = Path(__file__).parents[3] / "shared" / name
    if not folder.is_dir():
        pytest.skip(f"needs the samples in ../shared/{name}, which are not part of the repository")
    return folder
