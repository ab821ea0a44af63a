from types import SimpleNamespace

import pytest
from sqlalchemy import insert, update
from starlette.responses import Response

from balie_agent.schema.conversations import Contact
from balie_agent.schema.runs import Run
from tests.fakes.webhooks import BRAZILIAN, MEXICAN, signed, status, webhook
from tests.support.people import chat, obedient, send_photo, settle
from tests.support.serving import serve


@pytest.fixture
def open_obedient(open_desk):
    def open(*config, **options):
        desk = open_desk(*config, agent={"collection": None}, **options)
        desk.claude.brain = obedient
        return desk

    return open


@pytest.fixture
def lived_in(open_obedient, database_url):
    """Conceição has used both channels and left something in every table. Iñaki has written."""
    with serve(Response()) as receiver:
        webhooks = [{"url": receiver, "secret": "whsec_c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0"}]
        desk = open_obedient({"webhooks": webhooks}, database_url=database_url)
        chat(desk, "Vivo en Guadalajara", MEXICAN)
        refund = chat(desk, "ORD-1042 89.90")
        desk.deliver(status(desk.meta.sent_to(BRAZILIAN)[0].id, "read"))
        chat(desk, "ORD-1030")
        conversation, photo = send_photo(desk)
        desk.json("POST", f"/v1/conversations/{conversation}/notes", json={"text": "Mora em Moema"})
        desk.json("PUT", f"/v1/golden/{photo}", json={"answerable": False})

        everything = {"phone": "11 95555-0101", "email": "conceicao@example.com", "id": "crm-7741"}
        asked = desk.ask("ORD-1035 249.00", everything, headers={"Idempotency-Key": "crm-7741-a"})
        [approval] = desk.items("/v1/approvals")
        desk.json(
            "POST", f"/v1/approvals/{approval['id']}/reject", json={"reason": "Moema de novo"}
        )
        desk.sql(update(Run).filter_by(id=asked["id"]).values(unanswered="Entregam em Moema?"))
        desk.post("/v1/gaps/dismiss", json={"run_ids": [asked["id"]]}).raise_for_status()

        customer = desk.json("GET", f"/v1/conversations/{conversation}")["customer"]["id"]
        desk.sql(
            insert(Contact).values(
                account="default",
                channel="whatsapp",
                address="BR.9909",
                customer_id=customer,
                is_current=False,
            )
        )
        unknown = webhook(status("wamid.other", "read"))
        value = unknown["entry"][0]["changes"][0]["value"]
        del value["statuses"]
        value["user_preferences"] = [{"wa_id": BRAZILIAN.phone, "value": "stop"}]
        desk.post("/webhooks/whatsapp", **signed(unknown)).raise_for_status()
        settle(desk)
        yield SimpleNamespace(desk=desk, refund=refund, photo=photo)
