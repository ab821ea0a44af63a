"""A customer on each channel, so that one suite can test them all. A new channel adds its own."""

import base64
import secrets

from tests.fakes import webhooks
from tests.fakes.chatwoot import FakeChatwoot
from tests.support import chatwoot
from tests.support.serving import serve
from tests.support.whatsapp import Phone, settle


class Driver:
    """One customer, who has not written yet."""

    @staticmethod
    def set_up(stack):
        """Starts any stand-in that the desk lacks, and returns its part of balie.yaml."""
        return {}

    def __init__(self, desk):
        self.desk = desk

    def write(self, text):
        """Returns a function that delivers the very same message again."""
        raise NotImplementedError

    def send_file(self, content, media_type):
        raise NotImplementedError

    def heard(self):
        """Every text that has reached them, once no work is left."""
        raise NotImplementedError

    def last_file(self):
        """The content of the last file that has reached them, and its media type."""
        raise NotImplementedError

    @property
    def conversation_id(self):
        raise NotImplementedError


class OnWhatsApp(Driver):
    def __init__(self, desk):
        self.desk, self.phone = desk, Phone(desk)

    def write(self, text):
        item = self.phone.write(text)
        return lambda: self.desk.deliver(item)

    def send_file(self, content, media_type):
        type = "image" if media_type.startswith("image/") else "document"
        id = self.desk.meta.add_media(content, media_type)
        self.phone.post(webhooks.media, type, id, media_type)

    def heard(self):
        return self.phone.replies()

    def last_file(self):
        return self.desk.meta.file_in(self.phone.received[-1])

    @property
    def conversation_id(self):
        return self.phone.conversation.id


class OverRest(Driver):
    conversation_id = None

    def __init__(self, desk):
        self.desk, self.customer = desk, {"id": secrets.token_hex(4)}

    def _post(self, **fields):
        body = {"customer": self.customer, "conversation_id": self.conversation_id, **fields}
        headers = {"Idempotency-Key": secrets.token_hex(8)}

        def post():
            return self.desk.json("POST", "/v1/runs", json=body, headers=headers)

        self.conversation_id = post()["conversation_id"]
        return post

    def write(self, text):
        return self._post(input=text)

    def send_file(self, content, media_type):
        file = {"media_type": media_type, "content": base64.b64encode(content).decode()}
        self._post(attachments=[file])

    def heard(self):
        """A service learns of replies from its events."""
        settle(self.desk)
        events = self.desk.staff.bodies("/events")
        ours = [each for each in events if each["conversation_id"] == self.conversation_id]
        field = {"run.ended": "final_answer", "message": "text"}
        texts = [each["data"][field[each["type"]]] for each in ours if each["type"] in field]
        return list(filter(None, texts))

    def last_file(self):
        sent = [e["data"] for e in self.desk.staff.bodies("/events") if e["type"] == "message"][-1]
        path = f"/v1/conversations/{self.conversation_id}/messages/{sent['id']}/attachment"
        content = self.desk.get(path, headers=self.desk.key_for("service")).content
        return content, sent["attachment"]["media_type"]


class InChatwoot(Driver):
    @classmethod
    def set_up(cls, stack):
        cls.stack, cls.stand_in = stack, FakeChatwoot()
        cls.stand_in.url = stack.enter_context(serve(cls.stand_in))
        return {"chatwoot": cls.stand_in.config()}

    def __init__(self, desk):
        if not hasattr(desk, "chatwoot"):
            desk.chatwoot = self.stand_in
            self.stack.enter_context(desk.chatwoot.posting_to(f"{desk.url}/webhooks/chatwoot"))
        self.desk, self.ticket = desk, desk.chatwoot.start()

    def write(self, text, files=()):
        message = self.ticket.write(text, files)
        self.desk.chatwoot.wait_until_posted()
        return lambda: self.ticket.announce("message_created", message)

    def send_file(self, content, media_type):
        self.write(None, [self.desk.chatwoot.file(content, media_type)])

    def heard(self):
        chatwoot.settle(self.desk)
        return self.ticket.said_by_bot()

    def last_file(self):
        return self.desk.chatwoot.content_of(self.ticket.messages[-1]["attachments"][0])

    @property
    def conversation_id(self):
        return chatwoot.conversation_of(self.desk, self.ticket)["id"]


DRIVERS = {"whatsapp": OnWhatsApp, "chatwoot": InChatwoot, "rest": OverRest}
