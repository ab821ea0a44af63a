"""Virtual environments with a chosen part of this one's packages, linked instead of installed."""

import sysconfig
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

REPOSITORY = Path(__file__).parents[2]
PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())


def group(name):
    return [
        requirement
        for item in PROJECT["dependency-groups"][name]
        for requirement in ([item] if isinstance(item, str) else group(item["include-group"]))
    ]


def with_dependencies(requirements):
    """The names of the packages that an installer would bring in."""
    seen, wanted = set(), [Requirement(each) for each in requirements]
    while wanted:
        requirement = wanted.pop()
        name = canonicalize_name(requirement.name)
        for extra in {"", *requirement.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                for need in map(Requirement, distribution(name).requires or []):
                    if not need.marker or need.marker.evaluate({"extra": extra}):
                        wanted.append(need)
    return {name for name, _ in seen}


def link(names, folder):
    folder.mkdir(exist_ok=True)
    for package in map(distribution, names):
        tops = {str(file).split("/")[0] for file in package.files}
        for top in tops - {"..", "__pycache__"}:
            if not (folder / top).exists():
                (folder / top).symlink_to(package.locate_file(top))


def new_environment(folder):
    """Returns its site-packages."""
    venv.create(folder, symlinks=True)
    return Path(sysconfig.get_path("purelib", "venv", {"base": folder}))


def like_image(name, folder):
    """Balie with one dependency group, as deploy/Dockerfile has it. Returns its `bin`."""
    link({"balie", *with_dependencies(group(name))}, new_environment(folder))
    command = folder / "bin/balie"
    command.write_text(f"#!{folder}/bin/python\nfrom balie_cli.main import main\nmain()\n")
    command.chmod(0o755)
    return folder / "bin"
