"""The demo shop's HTTP API: what the agent's order tools expect of a real shop.

Every route is a coroutine that never awaits, so a check and its change cannot be interleaved.
"""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Header
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from balie_cli.demo import shop_models as models
from balie_cli.demo.seed import DEMO_CUSTOMERS
from balie_cli.demo.store import Store
from balie_kit.errors import Unauthenticated
from balie_kit.web.problems import answer_errors_as_problems

__all__ = ["DEMO_CUSTOMERS", "create_shop"]

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
Key = Annotated[str | None, Header(alias="Idempotency-Key")]


def create_shop(token: str, state_file: Path | None = None, honours_keys: bool = True) -> FastAPI:
    """With `honours_keys` off it plays a shop that carries out a repeated request again."""
    store = Store(state_file)

    async def check_token(bearer: Bearer) -> None:
        if not bearer or not secrets.compare_digest(bearer.credentials.encode(), token.encode()):
            raise Unauthenticated("Send the shop's token as `Authorization: Bearer <token>`.")

    def change(
        key: str | None, target: str, body: BaseModel, action: Callable[[], BaseModel]
    ) -> dict[str, Any]:
        request = f"{target.upper()} {body.model_dump_json()}"
        return store.change(key if honours_keys else None, request, action)

    app = FastAPI(title="Casa Aurora demo shop", dependencies=[Depends(check_token)])
    answer_errors_as_problems(app)

    @app.get("/orders", summary="A customer's orders, newest first")
    async def list_orders(
        phone: str | None = None, email: str | None = None
    ) -> models.Listing[models.Order]:
        return models.Listing(items=store.orders_of(phone, email))

    @app.get("/orders/{number}", summary="One order")
    async def get_order(number: str) -> models.Order:
        return store.order(number)

    @app.get("/orders/{number}/shipment", summary="Where a shipped order is")
    async def get_shipment(number: str) -> models.Shipment:
        return store.shipment(number)

    @app.get("/orders/{number}/invoice", summary="A shipped order's invoice")
    async def get_invoice(number: str) -> models.Invoice:
        return store.invoice(number)

    @app.get("/orders/{number}/refunds", summary="An order's refunds, oldest first")
    async def list_refunds(number: str) -> models.Listing[models.Refund]:
        return models.Listing(items=store.refunds(number))

    @app.post(
        "/orders/{number}/refunds",
        summary="Refund part or all of an order",
        status_code=201,
        response_model=models.Refund,
    )
    async def refund_order(number: str, body: models.RefundRequest, key: Key = None) -> Any:
        return change(key, f"refund {number}", body, lambda: store.refund(number, body, key))

    @app.post(
        "/orders/{number}/cancel",
        summary="Cancel an order that has not shipped",
        response_model=models.Order,
    )
    async def cancel_order(number: str, body: models.Reason | None = None, key: Key = None) -> Any:
        reason = body or models.Reason()
        return change(key, f"cancel {number}", reason, lambda: store.cancel(number))

    @app.post(
        "/orders/{number}/replacements",
        summary="Send a delivered order, or one of its items, again",
        status_code=201,
        response_model=models.Replacement,
    )
    async def replace_order(number: str, body: models.ReplacementRequest, key: Key = None) -> Any:
        return change(key, f"replace {number}", body, lambda: store.replace(number, body))

    @app.get("/appointments/slots", summary="Free times for a video call with a barista")
    async def list_slots() -> models.Listing[models.Slot]:
        return models.Listing(items=store.free_slots())

    @app.post(
        "/appointments",
        summary="Book a free slot",
        status_code=201,
        response_model=models.Appointment,
    )
    async def book_appointment(body: models.AppointmentRequest, key: Key = None) -> Any:
        return change(key, "book", body, lambda: store.book(body))

    @app.get("/appointments", summary="Everyone's appointments")
    async def list_appointments() -> models.Listing[models.Appointment]:
        return models.Listing(items=store.appointments())

    @app.get("/appointments/{id}", summary="One appointment")
    async def get_appointment(id: str) -> models.Appointment:
        return store.appointment(id)

    @app.post(
        "/appointments/{id}/move",
        summary="Move it to a free slot",
        response_model=models.Appointment,
    )
    async def move_appointment(id: str, body: models.Move, key: Key = None) -> Any:
        return change(key, f"move {id}", body, lambda: store.move_appointment(id, body.slot))

    @app.post("/appointments/{id}/cancel", summary="Cancel it", response_model=models.Appointment)
    async def cancel_appointment(id: str, key: Key = None) -> Any:
        return change(key, f"cancel {id}", models.Reason(), lambda: store.cancel_appointment(id))

    return app
