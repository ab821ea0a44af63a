"""Leaves a customer's traces in every table that can hold them, and searches for them again."""

import subprocess
from pathlib import Path

from sqlalchemy import make_url, select

from balie_agent import schema
from balie_agent.schema.conversations import Message
from tests.fakes.brains import call, say, stop
from tests.fakes.webhooks import BRAZILIAN, media, text
from tests.support.databases import on_database
from tests.support.programs import wait_until

PHOTO = b"\x89PNG foto-da-cozinha"


def obedient(request):
    """Refunds on `ORD-1042 10.00`, looks an order up on `ORD-1042`, and else just agrees."""
    if request.last_results:
        return stop("end_turn") if request.results_of("issue_refund") else say("Certo.")
    match request.texts[-1].split():
        case [number, amount] if number.startswith("ORD-"):
            return call("issue_refund", order_number=number, amount=amount, reason="Veio trincado")
        case [number] if number.startswith("ORD-"):
            return call("lookup_order", order_number=number)
    return say("Certo.")


def settle(desk):
    """Waits until no webhook item, run or delivery is left to do."""
    busy = (
        "SELECT 1 FROM agent_inbox WHERE status = 'pending' AND due_at IS NOT NULL"
        " UNION SELECT 1 FROM agent_runs WHERE ended_at IS NULL"
        " UNION SELECT 1 FROM agent_outbox WHERE status IN ('queued', 'sending')"
    )
    wait_until(lambda: not desk.sql(busy), what="the work to end")


def chat(desk, words, sender=BRAZILIAN):
    """Returns the webhook item, once it has been answered."""
    item = text(words, sender=sender)
    desk.deliver(item)
    settle(desk)
    return item


def send_photo(desk, sender=BRAZILIAN):
    """Returns the conversation's and the message's id."""
    id = desk.meta.add_media(PHOTO, "image/png")
    item = media("image", id, "image/png", sender=sender, caption="Minha cozinha")
    desk.deliver(item)
    settle(desk)
    [ids] = desk.sql(select(Message.conversation_id, Message.id).filter_by(external_id=item.id))
    return ids


def every_row(database_url):
    """The agent API's rows, by table."""

    async def read(database):
        async with database.read() as session:
            tables = schema.metadata.tables.items()
            return {name: (await session.execute(select(table))).all() for name, table in tables}

    return on_database(database_url, read)


def places_of(database_url, marks):
    """Each mark that is still stored, with its column or SQLite file."""
    places = {
        f"{name}.{column}": "\n".join(str(row._mapping[column]) for row in rows).encode()
        for name, rows in every_row(database_url).items()
        for column in (rows[0]._fields if rows else ())
    }
    if database_url.startswith("sqlite"):
        places |= files_of(database_url)
    return {(mark, place) for mark in marks for place in places if mark.encode() in places[place]}


def files_of(database_url):
    path = Path(make_url(database_url).database)
    # Read by another process: closing a file here would drop the server's locks on it.
    files = path.parent.glob(f"{path.name}*")
    return {file.name: subprocess.check_output(["cat", file]) for file in files}
