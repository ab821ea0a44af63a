"""Copies a whole database to a file and back, with each database's own means."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL

from balie_cli.databases import SERVICES
from balie_kit.errors import Misconfigured, Unavailable
from balie_kit.postgres import address_of


def copy_sqlite(source: Path, target: Path) -> None:
    """One moment's state, while writers go on. The target changes in one transaction."""
    try:
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new)
    except sqlite3.Error as error:
        raise Unavailable(f"Cannot copy {source.name}: {error}.") from None


def dump_postgres(url: URL, file: Path) -> None:
    """Balie's tables at one moment, without their schema versions.

    No service starts on a database that has none, so none can start halfway through a restore.
    """
    tables = [f"--table={service}_*" for service in SERVICES]
    versions = [f"--exclude-table-data={service}_schema" for service in SERVICES]
    _run("pg_dump", url, "--format=custom", "--compress=0", f"--file={file}", *tables, *versions)


def load_postgres(url: URL, file: Path) -> None:
    _run("pg_restore", url, "--single-transaction", "--no-owner", "--no-privileges", str(file))


def _program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise Misconfigured(f"`{name}` is missing. Install PostgreSQL's client, as new as the server.")


def _run(name: str, url: URL, *arguments: str) -> None:
    # The password goes in the environment: other users can read a command line.
    password = {"PGPASSWORD": url.password} if url.password else {}
    address = URL.create(
        "postgresql", url.username, None, url.host, url.port, url.database, url.query
    )
    command = [_program(name), "--no-password", f"--dbname={address_of(address)}", *arguments]
    done = subprocess.run(command, env=os.environ | password, capture_output=True, text=True)
    if done.returncode:
        raise Unavailable(f"{name} failed: {done.stderr.strip()}")
