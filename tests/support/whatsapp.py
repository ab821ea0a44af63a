"""A customer on WhatsApp, seen from their phone, from the staff's API and from the database."""

import json
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count

import pytest
from sqlalchemy import select
from starlette.requests import Request
from starlette.responses import Response

from balie_agent.schema.conversations import Contact, Conversation, Customer, Message
from tests.fakes import webhooks
from tests.support.clocks import skip_time, slowed
from tests.support.desk import desk, merged
from tests.support.programs import wait_until
from tests.support.serving import serve

_strangers = count(1)
_BUSY = """
SELECT 1 FROM agent_inbox WHERE status = 'pending'
UNION ALL SELECT 1 FROM agent_messages WHERE preparing
UNION ALL SELECT 1 FROM agent_runs WHERE ended_at IS NULL
UNION ALL SELECT 1 FROM agent_outbox WHERE status IN ('queued', 'sending')
"""


def until(check, what="the condition"):
    return wait_until(check, what=what)


def handled(desk):
    pending = "SELECT 1 FROM agent_inbox WHERE status = 'pending'"
    until(lambda: not desk.rows(pending), "the inbox")


def settle(desk):
    """Waits until nothing more is going to be sent."""
    until(lambda: not desk.rows(_BUSY), "all work to end")


def waits_for_a_retry(desk, attempts=1):
    """Whether a delivery does. Use it in `desk.slowed()`, or the moment may pass unseen."""
    query = "SELECT 1 FROM agent_outbox WHERE status = 'queued' AND attempts = :attempts"
    return desk.rows(query, attempts=attempts)


class Phone:
    def __init__(self, desk, user=None):
        self.desk = desk
        self.user = user or webhooks.stranger(next(_strangers))

    def post(self, build, *arguments, **options):
        """Sends what one of the builders in `tests.fakes.webhooks` makes, and returns the item."""
        item = build(*arguments, sender=self.user, **options)
        self.desk.deliver(item)
        return item

    def write(self, text, **options):
        return self.post(webhooks.text, text, **options)

    def ask(self, text, **options):
        """Returns the one reply."""
        before = len(self.received)
        self.write(text, **options)
        [reply] = self.replies()[before:]
        return reply

    def report(self, sent, state, **options):
        """Posts a status, as Meta does, for a message that it accepted."""
        options = {"callback_data": sent.callback_data} | options
        self.desk.deliver(webhooks.status(sent.id, state, to=self.user, **options))
        handled(self.desk)

    @property
    def received(self):
        return self.desk.meta.sent_to(self.user)

    def wait_for(self, count):
        return self.desk.meta.wait_for(count, to=self.user)

    def replies(self):
        settle(self.desk)
        return [sent.text for sent in self.received]

    @property
    def customer(self):
        handled(self.desk)
        address = self.user.user_id or f"+{self.user.phone}"
        known = select(Customer).join(Contact).filter_by(address=address, is_current=True)
        [(customer,)] = self.desk.rows(known)
        return customer

    @property
    def conversation(self):
        [(found,)] = self.desk.rows(select(Conversation).filter_by(customer_id=self.customer.id))
        return found

    @property
    def path(self):
        return f"/v1/conversations/{self.conversation.id}"

    def messages(self, **where):
        query = select(Message).filter_by(conversation_id=self.conversation.id, **where)
        return [each for (each,) in self.desk.rows(query.order_by(Message.sent_at, Message.id))]

    def last_out(self):
        return [m for m in self.messages() if m.author != "customer" and m.status != "note"][-1]

    def staff(self, action, **body):
        return self.desk.json("POST", f"{self.path}/{action}", json=body)


class Listener:
    """Takes event webhooks and notifications. `answers` holds a status for each next request."""

    def __init__(self):
        self.requests = []
        self.answers = []

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            request = Request(scope, receive)
            request.content, request.at = await request.body(), time.monotonic()
            status = self.answers.pop(0) if self.answers else 200
            self.requests.append(request)
            await Response(status_code=status)(scope, receive, send)

    def bodies(self, path):
        return [json.loads(each.content) for each in self.requests if each.url.path == path]

    def alerts(self):
        return [event["data"] for event in self.bodies("/events") if event["type"] == "alert"]

    def notices(self):
        return [body["message"] for body in self.bodies("/notices")]

    def config(self, url, secret="event-secret"):
        notices = url.replace("http://", "json://") + "/notices"
        return {"webhooks": [{"url": f"{url}/events", "secret": secret}], "notify": [notices]}


@contextmanager
def watched_desk(folder, rag, config=None, events=None, **options):
    """A desk whose events and notifications go to `.staff`.

    `.skip(hours=1)` moves its clock on, and in `with .slowed():` the clock all but stands still.
    """
    listener = Listener()
    with pytest.MonkeyPatch.context() as patch, serve(listener) as url, ExitStack() as stack:
        config = merged(listener.config(url), config or {})
        if events:
            config["webhooks"][0]["events"] = events
        it = stack.enter_context(desk(folder, rag, patch, config, **options))
        it.staff, it.skip = listener, partial(skip_time, patch)
        it.slowed = partial(slowed, patch)
        yield it
