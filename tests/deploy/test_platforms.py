import runpy
import subprocess
import sys
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from tests.deploy.environments import REPOSITORY

SCRIPT = REPOSITORY / "deploy/check_python.py"
fault = runpy.run_path(str(SCRIPT))["fault"]


@pytest.mark.parametrize(
    ("system", "machine", "version", "need"),
    [
        ("Linux", "x86_64", "2.28", None),
        ("Darwin", "arm64", "14.0.1", None),
        ("Darwin", "arm64", "13.6", "macOS 14"),
        ("Darwin", "x86_64", "15.1", "Intel"),
        ("Linux", "aarch64", "", "Alpine"),
        ("Linux", "armv7l", "2.36", "64-bit"),
        ("Windows", "AMD64", "", "WSL"),
    ],
)
def test_an_unsupported_machine_is_told_what_it_lacks(system, machine, version, need):
    found = fault((3, 13), system, machine, version)
    assert need in found if need else found is None


def test_make_and_pip_agree_on_the_pythons():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    for minor in range(8, 18):
        is_allowed = f"3.{minor}.0" in SpecifierSet(project["requires-python"])
        assert is_allowed == (fault((3, minor), "Linux", "x86_64", "2.36") is None)
    assert subprocess.run([sys.executable, SCRIPT]).returncode == 0
