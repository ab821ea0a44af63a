"""The inbox's search: before a change is indexed, from the start of the list, and by the index."""

import random
import sqlite3

import pytest
from sqlalchemy import create_engine, insert, select

from balie_agent.conversations.indexing import index_marked
from balie_agent.privacy.fragments import Fragments
from balie_agent.schema.conversations import Conversation, Customer, Message
from balie_agent.staff import searching
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.language import fold
from balie_kit.trigrams import TrigramIndex
from balie_migrations import migrate
from tests.fakes import webhooks
from tests.support.rag import on_database
from tests.support.whatsapp import Phone, settle, until


def ids(desk, query, **more):
    return [each["id"] for each in desk.items("/v1/conversations", q=query, **more)]


def index(desk):
    def is_done():
        on_database(desk.database_url, index_marked)
        return not desk.sql("SELECT 1 FROM agent_conversations WHERE search_mark IS NOT NULL")

    settle(desk)
    until(is_done)


def assert_finds(desk, conversation, hits, misses=()):
    def check():
        assert {query: ids(desk, query) for query in (*hits, *misses)} == {
            **{query: [conversation] for query in hits},
            **{query: [] for query in misses},
        }

    settle(desk)
    check()
    index(desk)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(searching, "TRIED_FIRST", ())
        check()


def test_it_ignores_case_and_accents_and_takes_every_character_literally(desk):
    run = desk.ask("oi", customer={"name": "CONCEIÇÃO Ümit", "phone": "+5541987650123"})
    id = run["conversation_id"]
    note = {"text": 'Cafe\u0301 do pedido XZ-77 (50%) a.b "verzendkosten" 😡 ΟΔΟΣ'}
    desk.json("POST", f"/v1/conversations/{id}/notes", json=note)
    hits = ["conceicao umit", "Conceição", "xz-77", "CAFÉ", "(50%)", "umit a.b", 'kosten"', "😡"]
    hits += ["οδοσ", "(41) 98765-0123", "+55 41 8765-0123", id]
    misses = ["umit nothing", "x.-77", "5_%", ".*", "[", "\\m", "\x00bc", "\u0301\u0301", "a OR b*"]
    assert_finds(desk, id, hits, misses)


def test_a_phone_is_found_in_part_with_or_without_its_ninth_digit_and_beside_a_name(desk):
    phone = Phone(desk, webhooks.User("Otávio Lins", "553185551002", "BR.71002"))
    phone.ask("oi")
    hits = ["98555-1002", "8555-1002", "31 98555", "otavio 1002", "(31) 98555-1002 lins"]
    assert_finds(desk, phone.conversation.id, hits, ["otavio 1003", "98555-1003"])


def test_it_follows_files_edits_deletions_and_names(desk, phone):
    id, file = phone.conversation.id, desk.meta.add_media(b"%PDF-", "application/pdf")
    sent = phone.post(webhooks.media, "document", file, "application/pdf", filename="Nota_Nº8.pdf")
    until(lambda: ids(desk, "nota_no8"))
    phone.staff("take-over")
    written = phone.write("Moro em Pirituba")
    assert_finds(desk, id, ["nota_nº8.PDF pirituba"])
    phone.post(webhooks.edit, written, "Moro em Jabaquara")
    assert_finds(desk, id, ["jabaquara"], ["pirituba"])
    for item in (written, sent):
        phone.post(webhooks.revoke, item)
    assert_finds(desk, id, [], ["jabaquara", "nota_no8"])

    first = desk.ask("oi", customer={"id": "renamed", "name": "Xisto"})["conversation_id"]
    index(desk)
    second = desk.ask("oi", customer={"id": "renamed", "name": "Zenaide"})["conversation_id"]
    index(desk)
    assert (ids(desk, "zenaide"), ids(desk, "xisto")) == ([second, first], [])
    assert (
        desk.json("GET", "/v1/conversations?q=zenaide", headers=desk.key_for("admin", "other"))[
            "items"
        ]
        == []
    )


async def store(database, said):
    """A conversation for each list of texts, the first one the most recent."""
    async with database.write() as session:
        common = {"account": "default", "created_at": clock.now()}
        await session.execute(insert(Customer).values(id="c", **common))
        common |= {"agent": "a", "channel": "rest", "customer_id": "c", "language": "pt"}
        rows = [{"id": f"v{n}", "active_at": clock.after(-n), **common} for n in range(len(said))]
        await session.execute(insert(Conversation), rows)
        message = {"author": "customer", "status": "received", "sent_at": clock.now()}
        rows = [
            {"conversation_id": f"v{n}", "text": text, **message}
            for n, texts in enumerate(said)
            for text in texts
        ]
        await session.execute(insert(Message), rows)
    await index_marked(database)


async def test_a_page_holds_the_first_conversations_that_have_each_word(database_url, monkeypatch):
    database, chance = Database(database_url), random.Random(0)
    await migrate(database, "agent")

    def words(length):
        return "".join(chance.choices('aãÃb1-"\\ ', k=chance.randint(1, length)))

    said = [[words(40), words(40)] for _ in range(120)]
    await store(database, said)
    monkeypatch.setattr(searching, "TRIED_FIRST", (5, 20))
    listing = select(Conversation.id).order_by(Conversation.active_at.desc()).limit(4)
    for query in [words(9) for _ in range(100)]:
        found = await searching.Search(database).narrow(listing, "default", query, 4)
        right = [
            f"v{n}"
            for n, texts in enumerate(said)
            if all(word in fold(" ".join(texts)) for word in fold(query).split())
        ]
        async with database.read() as session:
            assert list(await session.scalars(listing.where(found))) == right[:4], query
    await database.close()


async def test_sqlite_keeps_no_fragment_of_a_removed_conversation(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/agent.db")
    await migrate(database, "agent")
    await store(database, [["ωψχ"], ["fica"]])
    async with database.write() as session:
        await session.delete(await session.get(Conversation, "v0"))

    await Fragments(database).purge()

    await database.close()
    assert "ψχ".encode() not in (tmp_path / "agent.db").read_bytes()
    found = "SELECT count(*) FROM trigrams_agent_search('ica')"
    assert sqlite3.connect(tmp_path / "agent.db").execute(found).fetchall() == [(1,)]


def test_sqlites_index_survives_any_number_of_purges():
    trigrams, kept = TrigramIndex("notes"), random.Random(0).randbytes(1000).hex()
    with create_engine("sqlite://").begin() as connection:
        run = connection.exec_driver_sql
        run("CREATE TABLE notes (id INTEGER PRIMARY KEY, words TEXT)")
        trigrams.create(connection)
        run("INSERT INTO notes VALUES (1, ?)", (kept,))
        for _ in range(1100):
            for change in (
                "INSERT INTO notes VALUES (2, 'gone')",
                "DELETE FROM notes WHERE id = 2",
            ):
                run(change)
                run("COMMIT")
            trigrams.begin_purge(connection)
            while trigrams.go_on_purging(connection, trigrams.last_removal(connection)):
                pass
        assert run("SELECT rowid FROM trigrams_notes(?)", (kept[:3],)).all() == [(1,)]
