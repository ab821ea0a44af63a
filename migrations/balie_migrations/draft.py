"""Drafts the next migration: `python -m balie_migrations.draft agent "Add tags"`."""

import sys

from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from balie_migrations import Service, alembic_config, declared_schema


def draft(service: Service, message: str) -> None:
    with create_engine("sqlite://").begin() as connection:
        config = alembic_config(service, connection)
        config.attributes["metadata"] = declared_schema(service)
        command.upgrade(config, "head")
        number = len(list(ScriptDirectory.from_config(config).walk_revisions())) + 1
        command.revision(config, message, autogenerate=True, rev_id=f"{service}_{number:03}")


if __name__ == "__main__":
    draft("rag" if sys.argv[1] == "rag" else "agent", sys.argv[2])
