import pytest
from sqlalchemy import MetaData, select

from balie_kit.database import Database
from balie_kit.errors import Unauthenticated
from balie_kit.keys import KeyStore, key_table, new_secret


async def test_a_key_works_until_it_is_revoked_and_is_never_stored(database_url):
    database, table = Database(database_url), key_table("keys", MetaData())
    async with database.engine.begin() as connection:
        await connection.run_sync(table.create)
    keys, secret, kept = (
        KeyStore(database, table, "from-the-environment"),
        new_secret(),
        new_secret(),
    )
    caller = await keys.add(secret, "acme", "support", "Ana")
    await keys.add(kept, "default", "service", "site")

    assert await keys.authenticate(secret) == caller
    admin = await keys.authenticate("from-the-environment")
    assert (admin.account, admin.role) == ("default", "admin")
    async with database.read() as session:
        assert secret not in str((await session.execute(select(table))).all())

    assert (await keys.revoke(caller.id), await keys.revoke("key_none")) == (True, False)
    for wrong in (secret, kept.upper(), "", "\x00\ud800"):
        with pytest.raises(Unauthenticated):
            await keys.authenticate(wrong)
    with pytest.raises(Unauthenticated):
        await KeyStore(database, table, "a-new-one").authenticate("from-the-environment")
    assert (await keys.authenticate(kept)).name == "site"
    assert [(key.name, bool(key.revoked_at)) for key in await keys.list("acme")] == [("Ana", True)]
    await database.close()
