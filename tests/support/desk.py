"""The agent API and its worker over real HTTP, between the real RAG API and the stand-ins."""

from contextlib import ExitStack, contextmanager
from functools import reduce
from operator import add
from pathlib import Path

import httpx
import yaml

from balie_agent import schema
from balie_agent.app import create_app
from balie_agent.settings import Settings
from balie_cli import demo
from balie_kit.database import Database
from balie_kit.keys import KeyStore, new_secret
from tests.fakes.brains import say, script
from tests.fakes.claude import FakeClaude
from tests.fakes.meta import FakeMeta
from tests.fakes.webhooks import signed, webhook
from tests.support.databases import Connection, migrated
from tests.support.programs import wait_until
from tests.support.rag import ADMIN_KEY
from tests.support.serving import serve
from tests.support.shop import TOKEN, WatchedShop

DEMO = Path(demo.__file__).parent
CONCEICAO = {"phone": "+5511955550101"}  # owns ORD-1042 (89.90) and most other demo orders
JOAO = {"phone": "+5531985550102"}
RETURNS = "Qual o prazo para devolver um produto?"
FLIGHTS = "Vocês vendem passagens aéreas?"


def merged(base, changes):
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: merged(base.get(key), value) for key, value in changes.items()}


def demo_config(config=None, agent=None):
    """The demo's balie.yaml, always open, with no escalation topics and no wait for a burst."""
    base = yaml.load((DEMO / "balie.yaml").read_text(), yaml.CSafeLoader)
    del base["business"]["hours"], base["agents"]["support"]["always_escalate"]
    base["whatsapp"] = {"quiet_seconds": 0}
    return merged(merged(base, {"agents": {"support": agent or {}}}), config or {})


class Desk(httpx.Client):
    """Has the admin key. `claude`, `meta` and `shop` are the stand-ins; `rag` is a client too."""

    def __init__(self, url, database_url, **neighbours):
        headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
        super().__init__(base_url=url, headers=headers, timeout=130, verify=False)
        self.url = url
        self.database_url = database_url
        self.database = Connection(database_url)
        vars(self).update(neighbours)

    def __exit__(self, *error):
        self.database.close()
        super().__exit__(*error)

    def json(self, method, path, **arguments):
        response = self.request(method, path, **arguments)
        assert response.is_success, response.text
        return response.json()

    def items(self, path, **params):
        return self.json("GET", path, params=params)["items"]

    def start(self, text, customer=CONCEICAO, after=None, headers=None, **fields):
        """Starts a run; `after` is an earlier run whose conversation it continues."""
        conversation = {"conversation_id": after["conversation_id"]} if after else {}
        body = {"input": text, "customer": customer, **conversation, **fields}
        return self.json("POST", "/v1/runs", json=body, headers=headers)

    def ended(self, run):
        run = self.json("GET", f"/v1/runs/{run['id']}?wait=45")
        assert run["ended_at"], run
        return run

    def ask(self, *arguments, **fields):
        return self.ended(self.start(*arguments, **fields))

    def use(self, *calls, **fields):
        """Has the model make these tool calls in one turn, and returns their results."""
        self.claude.brain = script(reduce(add, calls), say("Certo."))
        self.ask("oi", **fields)
        return self.claude.requests[-1].last_results

    def steps(self, run, kind=None):
        steps = self.items(f"/v1/runs/{run['id']}/steps")
        return [step for step in steps if kind in (None, step["kind"])]

    def said(self, run):
        """All that the customer of this run's conversation was sent."""
        query = "SELECT text FROM agent_messages WHERE conversation_id = :id"
        query += " AND author != 'customer' AND status NOT IN ('note', 'draft') ORDER BY id"
        return [text for (text,) in self.sql(query, id=run["conversation_id"])]

    def deliver(self, *items):
        """Posts these as one signed webhook."""
        response = self.post("/webhooks/whatsapp", **signed(webhook(*items)))
        assert response.status_code == 200, response.text

    def sql(self, statement, **values):
        """Runs SQL text or a SQLAlchemy statement, commits, and returns its rows."""
        return self.database.execute(Database.write, statement, values)

    def rows(self, statement, **values):
        """Like `sql`, for a query that should not wait for a writer."""
        return self.database.execute(Database.read, statement, values)

    def key_for(self, role, account="default", name=None):
        """The headers of a new key."""
        secret = new_secret()
        self.database.call(
            lambda db: KeyStore(db, schema.keys).add(secret, account, role, name or role)
        )
        return {"Authorization": f"Bearer {secret}"}

    def wait_until_idle(self):
        query = "SELECT 1 FROM agent_runs WHERE ended_at IS NULL"
        wait_until(lambda: not self.sql(query), what="every run to end")


@contextmanager
def desk(
    folder,
    rag,
    monkeypatch,
    config=None,
    *,
    agent=None,
    model=True,
    honours_keys=False,
    database_url=None,
    environment=None,
    prepare=None,
    **settings,
):
    """`config` is merged into the demo's balie.yaml, and `agent` into its agent `support`.

    `model=False` is quote mode. `environment` sets variables; the rest overrides `Settings`.
    `prepare(claude, meta, shop)` is called before the worker starts on what is stored.
    """
    with ExitStack() as stack:
        claude, meta, shop = FakeClaude(), FakeMeta(), WatchedShop(honours_keys)
        stand_ins = {"claude": claude, "meta": meta, "shop": shop}
        if prepare:
            prepare(**stand_ins)
        urls = {name: stack.enter_context(serve(app)) for name, app in stand_ins.items()}
        variables = meta.environment(urls["meta"])
        variables |= {"BALIE_SHOP_URL": urls["shop"], "BALIE_SHOP_TOKEN": TOKEN}
        for name, value in (variables | (environment or {})).items():
            monkeypatch.setenv(name, value)
        folder.mkdir(exist_ok=True)
        config = merged({"shop": {"honours_idempotency_keys": honours_keys}}, config or {})
        (folder / "balie.yaml").write_text(
            yaml.dump(demo_config(config, agent), Dumper=yaml.CSafeDumper, sort_keys=False)
        )
        defaults = {
            "data_dir": folder,
            "config": folder / "balie.yaml",
            "database_url": database_url,
            "admin_key": ADMIN_KEY,
            "rag_url": str(rag.base_url),
            "drain_seconds": 0.5,
            "requests_per_minute": 10**6,
        }
        if model:
            defaults |= {"anthropic_api_key": "test-key", "anthropic_base_url": urls["claude"]}
        settings = Settings(**defaults | settings)
        database_url = settings.database_url_of("agent")
        migrated(database_url, "agent")
        url = stack.enter_context(serve(create_app(settings)))
        neighbours = {**stand_ins, "rag": rag, "urls": urls}
        yield stack.enter_context(Desk(url, database_url, settings=settings, **neighbours))
    assert not claude.refusals, claude.refusals
    assert not claude.brain_errors, claude.brain_errors
