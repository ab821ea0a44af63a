import pytest

from tests.support.whatsapp import Phone, watched_desk


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def desk(request, tmp_path_factory, demo_rag):
    """In quote mode, with a second account. A module's `DESK` holds further options."""
    url = (
        request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    )
    options = {"model": False, "config": {"accounts": {"other": {}}}}
    options |= getattr(request.module, "DESK", {})
    with watched_desk(tmp_path_factory.mktemp("desk"), demo_rag, database_url=url, **options) as it:
        it.ana, it.bruno = (it.key_for("support", name=name) for name in ("Ana", "Bruno"))
        yield it


@pytest.fixture
def phone(desk):
    """Of a new customer, who has said hello and been greeted."""
    phone = Phone(desk)
    phone.ask("oi")
    return phone
