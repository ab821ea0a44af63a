"""A running RAG API with the real models, in this process or in one of its own."""

import os
import secrets
import socket
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import httpx
import uvicorn
import yaml

from balie_kit.keys import KeyStore, new_secret
from balie_rag import schema
from balie_rag.app import create_app
from balie_rag.inference.models import load_models
from balie_rag.settings import Settings
from tests.support.databases import migrated, on_database
from tests.support.programs import missing, wait_until
from tests.support.serving import serve

ADMIN_KEY = "balie_test_admin_key"


@cache
def shared_models():
    """Loaded once for all tests, which give them the same few texts over and over."""
    models = load_models()
    for network in (models.embedder, models.reranker):
        network.run = cache(network.run)
    return models


def with_pgvector(postgres):
    """The URL of an empty database that can load the extension."""
    if not list(postgres.bin.parent.glob("lib/**/vector.*")):
        missing("pgvector")
    return postgres.new_database()


@contextmanager
def qdrant_server():
    """Yields the URL and key of BALIE_TEST_QDRANT_URL if that is set, else of a stand-in."""
    if url := os.environ.get("BALIE_TEST_QDRANT_URL"):
        yield url, os.environ.get("BALIE_TEST_QDRANT_API_KEY")
        return
    from tests.fakes.qdrant import API_KEY, FakeQdrant  # slow to import, and seldom needed

    with serve(FakeQdrant()) as url:
        yield url, API_KEY


class Shelf:
    """One collection. Each call asserts that it succeeded, and returns the body."""

    def __init__(self, client, name):
        self.client = client
        self.name = name
        self.path = f"/v1/collections/{name}"

    def request(self, method, path="", status=None, **arguments):
        response = self.client.request(method, self.path + path, **arguments)
        assert response.status_code == status if status else response.is_success, response.text
        return response.json() if response.content else None

    def put(self, id, text, status=None, headers=None, **fields):
        body = {"title": "Ajuda", "text": text} | fields
        return self.request("PUT", f"/documents/{id}", status, json=body, headers=headers)

    def upload(self, name, data, status=None, wait=True, **form):
        files = {"file": (name, data)}
        return self.request("POST", "/files", status, params={"wait": wait}, files=files, data=form)

    def search(self, query, status=None, headers=None, **fields):
        body = {"query": query} | fields
        return self.request("POST", "/search", status, json=body, headers=headers)

    def found(self, query, **fields):
        return [passage["document_id"] for passage in self.search(query, **fields)["passages"]]

    def ids(self):
        return sorted(document["id"] for document in self.request("GET", "/documents")["items"])

    def settle(self):
        """Waits until no job is open."""

        def all_ended():
            return all(job["finished_at"] for job in self.request("GET", "/jobs")["items"])

        wait_until(all_ended, 120, "the jobs")


class RagClient(httpx.Client):
    """Has the admin key."""

    def __init__(self, url, database_url):
        headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
        super().__init__(base_url=url, headers=headers, timeout=120, verify=False)
        self.database_url = database_url

    def shelf(self, name=None):
        return Shelf(self, name or f"c{secrets.token_hex(4)}")

    def key_for(self, role, account="default"):
        """The headers of a new key."""
        secret = new_secret()
        on_database(
            self.database_url, lambda db: KeyStore(db, schema.keys).add(secret, account, role, role)
        )
        return {"Authorization": f"Bearer {secret}"}


@contextmanager
def rag_api(folder, knowledge=None, models=None, **settings):
    """Yields a `RagClient`. `knowledge` is that section of balie.yaml."""
    config = Path(folder) / "rag.yaml"
    config.write_text(yaml.safe_dump({"knowledge": knowledge}))
    defaults = {"data_dir": folder, "config": config, "requests_per_minute": 10**6}
    settings = Settings(admin_key=ADMIN_KEY, **defaults | settings)
    database_url = settings.database_url_of("rag")
    migrated(database_url, "rag")
    app = create_app(settings, models or shared_models())
    with serve(app) as url, RagClient(url, database_url) as client:
        yield client


@contextmanager
def rag_process(folder, database_url, **environment):
    """Yields a `RagClient` whose `.process` can be killed."""
    migrated(database_url, "rag")
    names = {"data_dir": folder, "database_url": database_url, "admin_key": ADMIN_KEY} | environment
    env = os.environ | {f"BALIE_{name.upper()}": str(value) for name, value in names.items()}
    env["PYTHONPATH"] = os.pathsep.join(sys.path)
    # Bound here and handed over, so that nothing can take the port while the models load.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        command = [sys.executable, "-m", __name__, str(descriptor)]
        process = subprocess.Popen(command, env=env, cwd=folder, pass_fds=[descriptor])
    try:
        with RagClient(url, database_url) as client:
            client.get("/readyz").raise_for_status()
            client.process = process
            yield client
    finally:
        process.kill()
        process.wait()


if __name__ == "__main__":
    server = uvicorn.Server(uvicorn.Config(create_app(Settings()), log_level="warning"))
    server.run([socket.socket(fileno=int(sys.argv[1]))])
