"""The far side of each channel that customers write on while Balie is being killed."""

import threading
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import groupby

import httpx

from tests.crash.outages import Gateway
from tests.fakes.chatwoot import TEAM_ID, WHATSAPP, FakeChatwoot
from tests.fakes.meta import FakeMeta
from tests.fakes.webhooks import signed, status, stranger, text, webhook
from tests.support.programs import wait_until
from tests.support.serving import serve


def _part_of(sent):
    return sent.callback_data.rsplit(":", 1)[0]


class OnWhatsApp:
    def __init__(self, running):
        self.meta, self.config = FakeMeta(), {}
        self.gateway = Gateway(self.meta)
        self.environment = self.meta.environment(running.enter_context(serve(self.gateway)))
        self._stopping, self._reported = threading.Event(), 0

    @contextmanager
    def posting_to(self, desk):
        self._desk, thread = desk, threading.Thread(target=self._report_deliveries, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            thread.join()

    def _report_deliveries(self):
        """As Meta does, which is how a send that was cut short is known to have arrived."""
        while not self._stopping.wait(0.05):
            for sent in self.meta.sent[self._reported :]:
                self._post(status(sent.id, "delivered", callback_data=sent.callback_data))
                self._reported += 1

    def _post(self, item):
        """Again and again until it gets a 200, as Meta does."""
        body = signed(webhook(item))

        def accepted():
            with suppress(httpx.TransportError):
                return self._desk.post("/webhooks/whatsapp", **body, timeout=3).status_code == 200

        wait_until(lambda: self._stopping.is_set() or accepted(), 180, "a 200")

    def write(self, customer, words):
        self._post(text(words, sender=stranger(customer)))

    def replies(self, customer):
        """One that came twice is given once."""
        theirs = self.meta.sent_to(stranger(customer))
        return list({_part_of(sent): sent.text for sent in theirs}.values())

    def has_posted_all(self):
        return self._reported == len(self.meta.sent)

    def repeats(self):
        parts = Counter(map(_part_of, self.meta.sent))
        return sum(count > 1 for count in parts.values())

    def unseen_handoffs(self):
        return 0  # staff work in the console, which shows Balie's own state


class InChatwoot:
    """A WhatsApp inbox there. Its events come until they are taken, so that all can be counted."""

    def __init__(self, running):
        self.chatwoot, self.environment, self.tickets = FakeChatwoot(), {}, {}
        self.chatwoot.url = running.enter_context(serve(self.chatwoot))
        self.chatwoot.is_patient = True
        self.config = {"chatwoot": self.chatwoot.config(team_id=TEAM_ID)}

    def posting_to(self, desk):
        self._desk = desk
        return self.chatwoot.posting_to(f"{desk.url}/webhooks/chatwoot")

    def write(self, customer, words):
        if customer not in self.tickets:
            self.tickets[customer] = self.chatwoot.start(WHATSAPP, stranger(customer).phone)
        self.tickets[customer].set_status("pending")  # staff give it back
        self.tickets[customer].write(words)
        self.chatwoot.wait_until_posted()

    def replies(self, customer):
        """One that came twice in a row is given once, and `repeats` counts it."""
        said = self.tickets[customer].said_by_bot() if customer in self.tickets else []
        return [text for text, _ in groupby(said)]

    def has_posted_all(self):
        return self.chatwoot.has_posted_all()

    def repeats(self):
        """Of replies and of notes."""
        posted = sum(len(t.said_by_bot() + t.said_by_bot(True)) for t in self.tickets.values())
        known = "SELECT count(*) FROM agent_outbox WHERE payload ->> 'id' IS NOT NULL"
        return posted - self._desk.sql(known)[0][0]

    def unseen_handoffs(self):
        waiting = self._desk.sql("SELECT thread FROM agent_conversations WHERE state != 'bot'")
        tickets = [self.chatwoot.tickets[int(thread)] for (thread,) in waiting]
        return sum(each.status != "open" or not each.said_by_bot(True) for each in tickets)
