"""A business's number and one customer, on Meta's Cloud API or on its stand-in.

Nobody types on the customer's phone, so what they write is a webhook that is made and signed here.
"""

import os
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields

import httpx
from starlette.requests import Request
from starlette.responses import Response

from balie_agent.channels.whatsapp.settings import WhatsAppSettings
from balie_agent.config.whatsapp import WhatsApp
from tests.fakes import webhooks
from tests.fakes.meta import ACCESS_TOKEN, FakeMeta
from tests.support.programs import wait_until
from tests.support.serving import serve
from tests.support.whatsapp import handled, watched_desk

_PREFIX = "BALIE_TEST_WHATSAPP_"
_PATIENCE_SECONDS = 90


@dataclass(frozen=True)
class Account:
    """Each field is also a variable: BALIE_TEST_WHATSAPP_ACCESS_TOKEN, and so on."""

    access_token: str
    phone_number_id: str
    business_account_id: str
    recipient: str
    template: str = "hello_world"  # Meta gives every new account this one
    base_url: str = WhatsApp().base_url
    app_secret: str = webhooks.APP_SECRET
    verify_token: str = "balie-test"
    webhook_port: str = ""

    @classmethod
    def given(cls):
        found = {each.name: os.environ.get(_PREFIX + each.name.upper()) for each in fields(cls)}
        if not found["access_token"]:
            return None
        needed = ["phone_number_id", "business_account_id", "recipient"]
        needed += ["app_secret"] if found["webhook_port"] else []
        missing = [_PREFIX + name.upper() for name in needed if not found[name]]
        assert not missing, f"To test against Meta, also set {', '.join(missing)}."
        return cls(**{name: value for name, value in found.items() if value})

    def environment(self):
        settings = {f"whatsapp_{name}": value for name, value in vars(self).items()}
        known = settings.keys() & WhatsAppSettings.model_fields.keys()
        return {f"BALIE_{name.upper()}": settings[name] for name in known}


class Line:
    def __init__(self, desk, account, stand_in):
        self.desk, self.account, self._stand_in = desk, account, stand_in
        self.customer = webhooks.User(
            "Teste", "".join(filter(str.isdigit, account.recipient)), None
        )
        [self.number] = WhatsAppSettings.read().lines(desk.settings.load_config())

    @property
    def path(self):
        [conversation] = self.desk.items("/v1/conversations")
        return f"/v1/conversations/{conversation['id']}"

    def messages(self):
        """Oldest first."""
        return sorted(self.desk.items(f"{self.path}/messages"), key=lambda each: each["id"])

    def write(self, build, *arguments, **options):
        """Sends what a builder in `tests.fakes.webhooks` makes, and returns the stored message."""
        self._post(build(*arguments, sender=self.customer, **options))
        return [each for each in self.messages() if each["author"] == "customer"][-1]

    def ask(self, text):
        """Returns the bot's reply, once it has arrived."""
        asked = self.write(webhooks.text, text)["id"]
        [reply] = self.wait(lambda: [m for m in self.messages() if m["id"] > asked], "a reply")
        return self.arrived(reply["id"])

    def upload(self, name, content, media_type):
        """Puts a file with Meta, as a customer's phone does, and returns its media id."""
        response = httpx.post(
            f"{self.number.api_url}/{self.account.phone_number_id}/media",
            headers={"Authorization": f"Bearer {self.account.access_token}"},
            data={"messaging_product": "whatsapp", "type": media_type},
            files={"file": (name, content, media_type)},
            timeout=_PATIENCE_SECONDS,
        )
        assert response.is_success, response.text
        return response.json()["id"]

    def arrived(self, id):
        """Waits until the message is delivered or, where no receipts can come, accepted."""
        message = self._past(id, "queued")
        if self._stand_in:
            for sent in self._stand_in.sent:
                self._post(webhooks.status(sent.id, "delivered", to=self.customer))
        if self._stand_in or self.account.webhook_port:
            message = self._past(id, "queued", "sent")
        return message

    def wait(self, check, what):
        return wait_until(check, _PATIENCE_SECONDS, what)

    def _past(self, id, *statuses):
        def moved_on():
            return [m for m in self.messages() if m["id"] == id and m["status"] not in statuses]

        [message] = self.wait(moved_on, f"message {id} to be more than {statuses[-1]}")
        assert message["status"] in ("sent", "delivered", "read"), message["error"]
        return message

    def _post(self, item):
        account = self.account
        ids = {"phone_number_id": account.phone_number_id, "waba_id": account.business_account_id}
        body = webhooks.signed(webhooks.webhook(item, **ids), account.app_secret)
        self.desk.post("/webhooks/whatsapp", **body).raise_for_status()
        handled(self.desk)


def _webhook_relay(desk):
    """Takes Meta's webhooks from a tunnel. Nothing else of the desk is exposed by it."""

    async def relay(scope, receive, send):
        if scope["type"] != "http":
            return
        request = Request(scope, receive)
        async with httpx.AsyncClient() as client:
            answer = await client.request(
                request.method,
                f"{desk.url}/webhooks/whatsapp",
                params=request.url.query,
                content=await request.body(),
                headers={"X-Hub-Signature-256": request.headers.get("x-hub-signature-256", "")},
            )
        await Response(answer.content, answer.status_code)(scope, receive, send)

    return relay


@contextmanager
def whatsapp_line(folder, rag):
    """In quote mode, so that nothing here depends on a model."""
    with ExitStack() as stack:
        stand_in = None
        if (account := Account.given()) is None:
            stand_in = FakeMeta()
            ids = (webhooks.PHONE_NUMBER_ID, webhooks.WABA_ID, webhooks.BRAZILIAN.phone)
            account = Account(ACCESS_TOKEN, *ids, base_url=stack.enter_context(serve(stand_in)))
            stand_in.add_template(account.template, "en_US", "Hello {{1}}, this is a test.")
        desk = stack.enter_context(
            watched_desk(folder, rag, model=False, environment=account.environment())
        )
        if account.webhook_port:
            stack.enter_context(serve(_webhook_relay(desk), int(account.webhook_port)))
        yield Line(desk, account, stand_in)
