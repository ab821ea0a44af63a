"""A careless shop and diary, a model that serves its customers, and what they may be told."""

import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from fastapi import FastAPI, HTTPException, Request

from balie_agent.config.texts import TEXTS
from tests.fakes.brains import call, say
from tests.fakes.webhooks import stranger

WISHES = {
    "refund": "quero o reembolso do pedido C-{}",
    "large refund": "quero o reembolso total do pedido C-{}",  # which needs approval
    "book": "quero marcar a minha visita, C-{}",
    "cancel": "quero desmarcar a minha visita, C-{}",
}
# How Balie's confirmations name each action.
_LABELS = {"reembolso": "refund", "marcação": "book", "desmarcação": "cancel"}


def serving(request):
    wish = [text for text in request.texts if re.search(r"C-\d+$", text)][-1]
    number = wish.rpartition(" ")[2]
    if "visita" in wish:
        tool = "cancel" if "desmarcar" in wish else "book"
        return say("Obrigado.") if request.tool_results else call(tool, visit=number)
    if not request.tool_results:
        return call("lookup_order", order_number=number)
    if not request.results_of("issue_refund"):
        amount = "150.00" if "total" in wish else "40.00"
        return call("issue_refund", order_number=number, amount=amount, reason="Quebrou")
    return say("Sinto muito pelo problema.")


def serving_and_handing_off(request):
    if request.results_of("issue_refund") and not request.results_of("handoff_to_human"):
        return call("handoff_to_human", reason="The product broke.")
    return serving(request)


@dataclass(frozen=True)
class Deed:
    action: str
    key: str
    at: float


class Business:
    """It never shows a refund, and pays or books as often as it is asked to.

    So only Balie can prevent a second time.
    """

    def __init__(self, honours_keys):
        self.honours_keys = honours_keys
        self.deeds = defaultdict(list)  # by customer
        self.app = app = FastAPI()

        @app.get("/orders/C-{index}")
        async def order(index: int):
            owner = {"number": f"C-{index}", "customer_phone": stranger(index).phone}
            money = {"total": "900", "refunded": "0", "currency": "BRL"}
            return owner | money | {"status": "delivered"}

        @app.post("/orders/C-{index}/refunds", status_code=201)
        async def refund(index: int, request: Request):
            amount = (await request.json())["amount"]
            return self._do(index, "refund", request) | {"amount": amount}

        @app.post("/visits/C-{index}/{action}")
        async def change_visit(index: int, action: str, request: Request):
            return self._do(index, action, request)

    def _do(self, customer, action, request):
        key = request.headers["idempotency-key"]
        if not (self.honours_keys and key in self.keys):
            if action == "cancel" and not self.stands(customer, "book"):
                raise HTTPException(409, "There is no visit to cancel.")
            self.deeds[customer].append(Deed(action, key, time.monotonic()))
        return {"id": key}

    def config(self):
        """Its part of balie.yaml."""

        def tool(action, label, opposite):
            return {
                "description": f"{action} a visit",
                "parameters": {"visit": {}},
                "http": {
                    "method": "POST",
                    "url": "${BALIE_SHOP_URL}/visits/{visit}/" + action,
                    "body": {"phone": "{customer.phone}"},
                },
                "owner": {"bound": True},
                "timeout_seconds": 2,
                "effect": {
                    "key": "{visit}",
                    "label": label + " de {visit}",
                    "automatic": True,
                    "honours_idempotency_keys": self.honours_keys,
                    "success": {"id": "*"},
                    "undone_by": [opposite],
                },
            }

        return {
            "shop": {"honours_idempotency_keys": self.honours_keys, "timeout_seconds": 2},
            "tools": {
                "book": tool("book", "marcação", "cancel"),
                "cancel": tool("cancel", "desmarcação", "book"),
            },
        }

    @property
    def keys(self):
        return {deed.key for deeds in list(self.deeds.values()) for deed in deeds}

    def count(self, action, customer=None):
        whose = [self.deeds[customer]] if customer else list(self.deeds.values())
        return sum(deed.action == action for deeds in whose for deed in deeds)

    def stands(self, customer, action, since=None):
        """Whether it holds now or, given a time, has held at any moment from then on."""
        deeds = self.deeds[customer]
        is_recent = since and any(it.action == action and it.at >= since for it in deeds)
        before = [it.action for it in deeds if not since or it.at < since]
        return is_recent or before[-1:] == [action]

    def doubles(self):
        """A customer's refund, or their booking, was made while it already stood."""
        pairs = map(pairwise, self.deeds.values())
        return sum(first.action == second.action for each in pairs for first, second in each)


def confirmations(text):
    """How often it says of each action that it is `done`, or was so already (`repeated`)."""
    return Counter(
        (news, _LABELS[label])
        for key, news in {"done": "done", "overtaken": "done", "repeated": "repeated"}.items()
        for label in re.findall(TEXTS[f"effect_{key}"]["pt"].partition("{")[0] + r"(\w+)", text)
    )
