"""Keeps a test process from doing the same work again for each of the servers that it starts.

It is a plugin, named in pyproject.toml, so that it is loaded before anything else. It only
remembers or postpones work whose result is always the same. The `balie` command, where tests run
it as a user does, goes without it.
"""

import gc
import os
import sys

import pytest

# Without bytecode, each process that a test starts would compile all of Balie again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
gc.set_threshold(50_000)


def pytest_collection_finish():
    postpone_validators()
    _share_compiled_sql()


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop():
    """Scanning all that has been imported takes the garbage collector half a second each time."""
    gc.freeze()
    try:
        return (yield)
    finally:
        gc.freeze()


def postpone_validators():
    """FastAPI builds hundreds for each application, of which a test uses a few."""
    from fastapi._compat import ModelField

    build = ModelField.__post_init__

    def build_on_first_use(field, name):
        if name.startswith("__"):
            raise AttributeError(name)
        build(field)
        return object.__getattribute__(field, name)

    ModelField.__post_init__ = lambda field: None
    ModelField.__getattr__ = build_on_first_use


class _CompiledSql(dict):
    """SQLAlchemy's keys begin with the engine's own dialect. These begin with its kind."""

    def get(self, key):
        return super().get((type(key[0]), *key[1:]))

    def __setitem__(self, key, statement):
        super().__setitem__((type(key[0]), *key[1:]), statement)


def _share_compiled_sql():
    from sqlalchemy import Engine, event

    shared = _CompiledSql()

    @event.listens_for(Engine, "engine_connect")
    def use_shared(connection):
        connection.execution_options(compiled_cache=shared)
