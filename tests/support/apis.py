"""Both APIs with two accounts, and a valid request for each operation that they document."""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest
from sqlalchemy import insert, update
from starlette.responses import HTMLResponse

from balie_agent.schema.conversations import Message
from balie_agent.schema.effects import Effect
from balie_agent.schema.runs import Run
from balie_kit import clock
from balie_rag.adapters.url_fetcher import UrlFetcher
from balie_rag.ingestion.readers import Limits
from tests.support.desk import desk
from tests.support.people import obedient, send_photo
from tests.support.rag import rag_api
from tests.support.serving import serve
from tests.support.shop import Fault

# In the data of the account `default`, and in no request.
MARKS = ("Conceição", "cozinha", "trincado", "Segredo", "Moema", "Zuleide")


@dataclass(frozen=True)
class Operation:
    client: object
    service: str
    method: str
    path: str
    spec: dict
    document: dict

    @property
    def id(self):
        return self.spec["operationId"]

    @property
    def name(self):
        return f"{self.service} {self.id}"

    @property
    def roles(self):
        return self.spec.get("x-roles")

    @property
    def json_body(self):
        """Its `schema` and `example`, if it takes one."""
        return self.spec.get("requestBody", {}).get("content", {}).get("application/json")


def operations_of(service, document, client=None):
    return [
        Operation(client, service, method.upper(), path, spec, document)
        for path, methods in document["paths"].items()
        for method, spec in methods.items()
    ]


class Apis:
    def __init__(self, agent, rag, page_url):
        self.agent, self.rag, self.page_url = agent, rag, page_url
        self.clients = {"agent": agent, "rag": rag}
        self.operations = [
            operation
            for service, client in self.clients.items()
            for operation in operations_of(service, client.get("/openapi.json").json(), client)
        ]
        self._fill()

    def _fill(self):
        agent, shelf = self.agent, self.rag.shelf("default")
        for id in ("trocas", "garantia"):
            shelf.put(id, "Segredo: devolva em até 30 dias.")
        shelf.upload("catalogo.csv", "Produto;Preço\nSegredo;R$ 59,90")
        job = shelf.request("POST", "/urls?wait=true", json={"url": self.page_url})
        spare_job = shelf.request("POST", "/urls?wait=true", json={"url": self.page_url})
        shelf.request("POST", "/sites?wait=true", json={"url": self.page_url})
        agent.claude.brain = obedient
        agent.shop.faults.append(Fault(500))
        run = agent.ask("ORD-1042 89.90")
        agent.ask("ORD-1035 249.00")
        agent.ask("ORD-1030 500.00")
        to_approve, to_reject, unknown = (each["id"] for each in agent.items("/v1/effects"))
        agent.sql(update(Effect).values(settle_after=None))
        agent.sql(update(Run).values(unanswered="Entregam em Moema?"))
        conversation, photo = send_photo(agent)
        agent.json("PUT", f"/v1/golden/{photo}", json={"answerable": False})
        draft = insert(Message).values(
            conversation_id=conversation,
            author="bot",
            status="draft",
            text="Rascunho",
            sent_at=clock.now(),
        )
        [(to_send,)], [(to_discard,)] = (agent.sql(draft.returning(Message.id)) for _ in "12")
        member = agent.json("POST", "/v1/staff/links", json={"name": "Zuleide"})["member"]["id"]
        customer = agent.json("GET", f"/v1/conversations/{conversation}")["customer"]["id"]
        agent.meta.add_template("order_update", "pt_BR", "Novidades sobre o pedido {{1}}.")
        reminder = {
            "channel": "whatsapp",
            "customer": {"phone": "+5511955550101"},
            "template": {"name": "order_update", "language": "pt_BR", "parameters": ["Segredo"]},
            "send_at": clock.after(86400).isoformat(),
        }
        outreach = agent.json("POST", "/v1/conversations", json=reminder)["id"]
        saved = agent.json("POST", "/v1/saved-replies", json={"title": "Oi", "text": "Segredo"})
        # By the name of a parameter or field; where that is not enough, with its context.
        self._values = {
            "runs id": run["id"],
            "approvals id": to_approve,
            "reject id": to_reject,
            "effects id": unknown,
            "conversations id": conversation,
            "staff id": member,
            "saved-replies id": saved["id"],
            "assign_conversation assignee": "Zuleide",
            "outreach id": outreach,
            "collections id": "garantia",
            "id": "trocas",
            "document_id": "trocas",
            "message_id": photo,
            "send_draft message_id": to_send,
            "discard_draft message_id": to_discard,
            "start_run conversation_id": run["conversation_id"],
            "conversation_id": conversation,
            "customer_id": customer,
            "run_id": run["id"],
            "run_ids": [run["id"]],
            "job_id": job["id"],
            "dismiss_job job_id": spare_job["id"],
            "collection": "default",
            "name": "support",
            "step": "shop",
            "account": "default",
            "add_document_wordings document_id": "garantia",
            "attach_gap document_id": "garantia",
            "url": self.page_url,
            "knowledge url": f"{self.page_url}/ajuda",
        }

    def value(self, operation, name):
        """A real one, of the account `default`; or None."""
        resource = [*operation.path.split("/"), ""][2]
        keys = (f"{operation.id} {name}", f"{resource} {name}", name)
        return next((self._values[key] for key in keys if key in self._values), None)

    def parts(self, operation):
        """The path and query parameters and the body of a valid request."""
        parts = {"path": {}, "query": {}, "header": {}}
        for parameter in operation.spec.get("parameters", ()):
            value = self.value(operation, parameter["name"])
            if value is not None or parameter["required"]:
                parts[parameter["in"]][parameter["name"]] = value or "x"
        body = operation.json_body and operation.json_body.get("example", {})
        for name in ("run_ids", "url", "document_id", "assignee"):
            if body and name in body:
                body = body | {name: self.value(operation, name)}
        if operation.id == "start_run":
            body = body | {"conversation_id": self.value(operation, "conversation_id")}
        return parts["path"], parts["query"], body

    def call(self, operation, headers=None):
        """As the admin of `default`, unless `headers` say otherwise."""
        path, query, body = self.parts(operation)
        content = {"json": body}
        if body is None and "requestBody" in operation.spec:
            content = {"files": {"file": ("horario.txt", b"Abrimos cedo.")}}
        url = operation.path.format(**path)
        return operation.client.request(
            operation.method, url, params=query, headers=headers, **content
        )


@contextmanager
def both_apis(folder, database_url=None):
    with ExitStack() as stack:
        monkeypatch = stack.enter_context(pytest.MonkeyPatch.context())
        page_url = stack.enter_context(serve(HTMLResponse("<h1>Loja</h1><p>Abrimos cedo.</p>")))
        # Whatever URL a generated request names, only this page is fetched.
        fetch, local = UrlFetcher.fetch, UrlFetcher(allow_private=True, limits=Limits())
        monkeypatch.setattr(UrlFetcher, "fetch", lambda *_: fetch(local, page_url))
        rag = stack.enter_context(rag_api(folder, database_url=database_url))
        rag_key = rag.key_for("admin", "other")["Authorization"].split()[1]
        config = {
            "accounts": {"other": {"rag_key": rag_key}},
            "concurrency": {"seconds_between_runs": 0},
        }
        agent = desk(folder, rag, monkeypatch, config, database_url=database_url)
        yield Apis(stack.enter_context(agent), rag, page_url)
