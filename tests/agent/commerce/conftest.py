import itertools
import json
from contextlib import ExitStack
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from sqlalchemy import update

from balie_agent.adapters.business_api import BusinessApi
from balie_agent.config.shop import ShopSettings
from balie_agent.effects import sender
from balie_agent.schema.effects import Effect
from balie_agent.wiring.shops import build_shop
from balie_kit import clock
from balie_kit.work import worker
from tests.fakes.shops import SHOPS
from tests.fakes.shops.sales import FakeShop
from tests.support.desk import desk as open_desk
from tests.support.market import account_of, does_as_told
from tests.support.programs import wait_until
from tests.support.serving import serve

_PHONES = (f"+55119855{number:05}" for number in itertools.count(1))


@dataclass
class Counter:
    """One account's shop, with a customer of its own for each test."""

    desk: object
    shop: FakeShop
    headers: dict
    phone: str

    def sell(self, **details):
        return self.shop.sell(**{"phone": self.phone} | details)

    def start(self, tool, customer=None, **arguments):
        text = json.dumps({"tool": tool, **arguments})
        return self.desk.start(text, customer or {"phone": self.phone}, headers=self.headers)

    def ask(self, tool, **arguments):
        """The run, and what the tool gave the model."""
        run = self.get(f"/v1/runs/{self.start(tool, **arguments)['id']}?wait=45")
        [result] = self.desk.claude.requests[-1].last_results
        return run, result

    def use(self, tool, **arguments):
        return self.ask(tool, **arguments)[1]

    def refund(self, sale, amount):
        number = self.shop.number_of(sale)
        return self.ask("issue_refund", order_number=number, amount=amount, reason="Broken")[0]

    def get(self, path):
        return self.desk.json("GET", path, headers=self.headers)

    def effect(self, run):
        [effect] = self.get(f"/v1/effects?conversation_id={run['conversation_id']}")["items"]
        return effect

    def approve(self, run):
        path = f"/v1/approvals/{self.effect(run)['id']}/approve"
        self.desk.json("POST", path, headers=self.headers)

    def wait_for(self, run, status):
        wait_until(lambda: self.effect(run)["status"] == status, what=status)

    def alerts(self, run):
        query = "SELECT payload FROM agent_outbox WHERE conversation_id = :id ORDER BY id"
        rows = self.desk.sql(query, id=run["conversation_id"])
        events = (json.loads(payload).get("event", {}) for (payload,) in rows)
        return [event["data"]["kind"] for event in events if event.get("type") == "alert"]

    def let_pass(self, run, seconds):
        """As if its last call, or its approval, were that long ago."""
        then = clock.after(-seconds)
        times = {"send_by": then, "settle_after": then, "decided_at": then, "due_at": then}
        still_open = update(Effect).where(Effect.due_at.is_not(None))
        self.desk.sql(still_open.filter_by(conversation_id=run["conversation_id"]).values(times))


async def _nothing_here(scope, receive, send):
    if scope["type"] == "http":
        await send({"type": "http.response.start", "status": 404, "headers": []})
        await send({"type": "http.response.body"})


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    """One agent API with an account for each kind of shop."""
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setattr(sender, "RETRY_DELAYS", (0.01,) * 5)
        patch.setattr(worker, "SWEEP_SECONDS", 0.25)
        shops = {kind: Shop() for kind, Shop in SHOPS.items()}
        elsewhere = stack.enter_context(serve(_nothing_here))
        hook = {"webhooks": [{"url": elsewhere, "secret": "secret", "events": ["alert"]}]}
        accounts = {
            kind: account_of(shop, stack.enter_context(serve(shop))) | hook
            for kind, shop in shops.items()
        }
        folder, rag = tmp_path_factory.mktemp("market"), SimpleNamespace(base_url=elsewhere)
        desk = stack.enter_context(open_desk(folder, rag, patch, {"accounts": accounts}))
        desk.claude.brain = does_as_told
        yield {kind: (desk, shop, desk.key_for("admin", kind)) for kind, shop in shops.items()}


@pytest.fixture
def counter(market, kind):
    counter = Counter(*market[kind], next(_PHONES))
    yield counter
    counter.shop.is_down = False


@pytest.fixture
async def connect():
    """Gives a stand-in, and the real adapter that talks to it."""
    http = BusinessApi()
    with ExitStack() as stack:

        def connect(kind, **changes):
            fake = SHOPS[kind]()
            settings = fake.settings(stack.enter_context(serve(fake))) | changes
            return fake, build_shop(http, ShopSettings(**settings))

        yield connect
        await http.close()
