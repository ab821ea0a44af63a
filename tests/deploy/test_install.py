"""Balie installed as a user installs it, away from the checkout. This needs the package index."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.deploy.environments import PROJECT, REPOSITORY, link, new_environment, with_dependencies
from tests.e2e.test_main_job import assert_the_main_job_is_done
from tests.fakes.meta import FakeMeta
from tests.support.processes import Shell
from tests.support.programs import free_port, require_program
from tests.support.serving import serve

pytestmark = pytest.mark.timeout(900)  # the first time, every dependency is downloaded
CONSOLE = "services/agent-api/src/balie_agent/console/static"


def run(*command, cwd, **environment):
    options = {"cwd": cwd, "env": os.environ | environment, "capture_output": True, "text": True}
    done = subprocess.run(list(map(str, command)), **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def uv():
    return shutil.which(REPOSITORY / ".tools/bin/uv") or require_program("uv")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository with what `git add --all` would commit, so that edits in progress count."""
    folder = tmp_path_factory.mktemp("source")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in run(*listing, cwd=REPOSITORY).split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "Snapshot"]):
        run(*git, *arguments, cwd=folder, GIT_CONFIG_GLOBAL=os.devnull)
    return folder


@pytest.fixture(scope="module")
def origins(uv, source, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(uv, "build", "--out-dir", dist, cwd=source)  # by way of the source distribution
    return {"wheel": next(dist.glob("*.whl")), "git": f"git+{source.as_uri()}"}


@pytest.fixture(scope="module")
def shop_folder(tmp_path_factory):
    """Shared, so that the demo is ingested only once."""
    return tmp_path_factory.mktemp("shop")


def with_pip(uv, origin, folder):
    """Its dependencies are linked in, where pip would take minutes to unpack them again."""
    packages = new_environment(folder / "venv")
    link(with_dependencies(PROJECT["project"]["dependencies"]), folder / "dependencies")
    (packages / "dependencies.pth").write_text(str(folder / "dependencies"))
    run(uv, "pip", "install", "--python", folder / "venv", "pip", cwd=folder, UV_SYSTEM_CERTS="1")
    run(folder / "venv/bin/pip", "install", origin, cwd=folder, PYTHONDONTWRITEBYTECODE="")
    return folder / "venv/bin/balie", packages


def with_uv_tool(uv, origin, folder):
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    pins = ["--constraints", REPOSITORY / "constraints.txt", "--python", sys.executable]
    run(uv, "tool", "install", *pins, origin, cwd=folder, UV_SYSTEM_CERTS="1", **places)
    return folder / "bin/balie", next(folder.glob("tools/balie/lib/*/site-packages"))


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


@pytest.mark.parametrize(
    ("install", "origin", "serves"),
    [
        (with_pip, "wheel", True),
        (with_pip, "git", False),
        (with_uv_tool, "wheel", False),
        (with_uv_tool, "git", True),
    ],
)
def test_an_install_is_whole(install, origin, serves, uv, origins, source, shop_folder, tmp_path):
    program, packages = install(uv, origins[origin], tmp_path)
    wheel = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]
    for package in map(Path, wheel["packages"]):
        assert files_in(packages / package.name) == {
            name: content
            for name, content in files_in(source / package).items()
            if not any((package / name).is_relative_to(each) for each in wheel["exclude"])
        }
    Shell(tmp_path, program).run("init", "mine")
    assert "BALIE_ADMIN_KEY=balie_" in (tmp_path / "mine/.env").read_text()
    if not serves:  # the same files as an install that does
        return

    meta, port = FakeMeta(), free_port()
    with serve(meta) as meta_url:
        shell = Shell(shop_folder, program, **meta.environment(meta_url))
        with (
            shell.start("up", "--demo", "--rag-port", 0, port=port) as up,
            httpx.Client(base_url=f"http://127.0.0.1:{port}") as browser,
        ):
            assert_the_main_job_is_done(f"http://127.0.0.1:{port}", meta)
            assert "/console/js/main.js" in browser.get("/console").text
            for name, content in files_in(source / CONSOLE).items():
                assert browser.get(f"/console/{name}").content == content
    assert re.search(rf"Console +http://127.0.0.1:{port}/console", up.log.read_text())
    for database in shop_folder.glob(".balie/agent.db*"):  # the next install meets new customers
        database.unlink()
