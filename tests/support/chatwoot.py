"""A desk that is the bot of a stand-in for Chatwoot."""

from contextlib import contextmanager

from tests.fakes.chatwoot import FakeChatwoot
from tests.support import whatsapp
from tests.support.desk import merged
from tests.support.serving import serve


@contextmanager
def chatwoot_desk(folder, rag, config=None, **options):
    """A `watched_desk` whose `.chatwoot` posts its events to it."""
    chatwoot = FakeChatwoot()
    with serve(chatwoot) as chatwoot.url:
        config = merged({"chatwoot": chatwoot.config()}, config or {})
        with (
            whatsapp.watched_desk(folder, rag, config, **options) as desk,
            chatwoot.posting_to(f"{desk.url}/webhooks/chatwoot"),
        ):
            desk.chatwoot = chatwoot
            yield desk


def settle(desk):
    """Waits until neither side has anything more to tell the other."""
    seen = None
    while seen != (seen := len(desk.chatwoot.answers)):
        desk.chatwoot.wait_until_posted()
        whatsapp.settle(desk)
        desk.chatwoot.wait_until_posted()


def conversation_of(desk, ticket):
    settle(desk)
    query = "SELECT id FROM agent_conversations WHERE channel = 'chatwoot' AND thread = :thread"
    [(id,)] = desk.rows(query, thread=str(ticket.id))
    return desk.json("GET", f"/v1/conversations/{id}")


def messages_of(desk, ticket, author=None):
    messages = desk.items(f"/v1/conversations/{conversation_of(desk, ticket)['id']}/messages")
    messages = sorted(messages, key=lambda message: message["id"])
    return [message for message in messages if author in (None, message["author"])]
