import pytest

from tests.support.rag import rag_api, with_pgvector


@pytest.fixture(scope="module", params=["embedded", "pgvector"])
def api(request, tmp_path_factory):
    """SQLite with Qdrant Edge, and PostgreSQL with pgvector."""
    settings = {}
    if request.param == "pgvector":
        url = with_pgvector(request.getfixturevalue("postgres"))
        settings = {"database_url": url, "index": "pgvector"}
    knowledge = {"allow_private_urls": True, "site_pause_seconds": 0, "limits": {"max_file_mb": 1}}
    with rag_api(tmp_path_factory.mktemp("rag"), knowledge, **settings) as client:
        yield client


@pytest.fixture
def shelf(api):
    return api.shelf()
