"""`balie init`: the files that a new business starts from."""

import os
import secrets
import shlex
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from balie_kit.errors import Invalid
from balie_kit.keys import new_secret

TEMPLATE = Path(__file__).parent / "template"
_KEYS = ("admin_key", "rag_admin_key", "rag_support_key")
_PASSWORDS = ("postgres_password", "redis_password", "qdrant_api_key", "grafana_password")


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write; made if it is new.")] = Path(),
) -> None:
    """Write a balie.yaml, .env and knowledge folder to start from. Nothing is overwritten."""
    fresh = {name: new_secret() for name in _KEYS}
    fresh |= {name: secrets.token_hex(24) for name in _PASSWORDS}  # hex, as they go into URLs
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # First, so that .env is never there for git to pick up.
        _write(folder / ".gitignore", _template("gitignore"))
        _write(folder / "balie.yaml", _template("balie.yaml"))
        _write(folder / ".env", Template(_template("env")).safe_substitute(fresh), mode=0o600)
        _make_folder(folder / "knowledge")
        ignored = (folder / ".gitignore").read_bytes().split()
    except OSError as error:
        raise Invalid(f"Cannot write {error.filename or folder}: {error.strerror}.") from None
    if missing := [name for name in (".env", ".balie/") if name.encode() not in ignored]:
        typer.echo(f"\nCheck that your .gitignore covers {' and '.join(missing)}: they are secret.")
    typer.echo(_next_steps(folder))


def _template(name: str) -> str:
    return (TEMPLATE / name).read_text("utf-8")


def _write(path: Path, text: str, mode: int = 0o666) -> None:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    except FileExistsError:
        typer.echo(f"Kept   {path}")
        return
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(text)
    typer.echo(f"Wrote  {path}")


def _make_folder(path: Path) -> None:
    """It stays empty, because an example page would be quoted to real customers."""
    typer.echo(f"{'Kept' if path.is_dir() else 'Made':<7}{path}/")
    path.mkdir(exist_ok=True)


def _next_steps(folder: Path) -> str:
    steps = [
        "Describe your business in balie.yaml.",
        "Put your help pages in knowledge/: Markdown, PDF, Word, HTML or a sheet of questions.",
        "Set ANTHROPIC_API_KEY in .env. Without a model, Balie only quotes your pages.",
        "Run `balie up`. It prints a link to the console.",
        "In a second terminal, in the same folder: `balie ingest knowledge`, then `balie chat`.",
    ]
    if folder.resolve() != Path.cwd():
        steps.insert(0, f"cd {shlex.quote(str(folder))}")
    return "\n".join(["", "Next:", *(f"  {n}. {step}" for n, step in enumerate(steps, 1))])
