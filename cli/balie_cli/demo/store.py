"""The demo shop's rules, and its memory of what changed since the seed."""

import re
from collections.abc import Callable
from datetime import datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ValidationError

from balie_cli.demo import shop_models as models
from balie_cli.demo.seed import PRICES, SEED_ORDERS, SeedOrder
from balie_kit import clock
from balie_kit.errors import Conflict, Invalid, Misconfigured, NotFound

NOTHING = Decimal("0.00")
PACKING = timedelta(days=1)
TRANSIT = timedelta(days=3)
JOURNEY = (
    (timedelta(0), "Pacote coletado em São Paulo"),
    (timedelta(hours=9), "Em trânsito para o centro de distribuição"),
    (timedelta(hours=40), "Chegou ao centro de distribuição"),
    (TRANSIT - timedelta(hours=4), "Saiu para entrega"),
    (TRANSIT, "Entregue ao destinatário"),
)
APPOINTMENT_HOURS = (10, 14, 16)


class Remembered(BaseModel):
    request: str
    answer: dict[str, Any]


class Changes(BaseModel):
    refunds: list[models.Refund] = []
    cancelled: list[str] = []
    replacements: list[models.Replacement] = []
    appointments: list[models.Appointment] = []
    by_key: dict[str, Remembered] = {}


class Store:
    def __init__(self, state_file: Path | None) -> None:
        self._state_file = state_file
        self._changes = _load(state_file)
        self._opened = clock.now().replace(microsecond=0)
        self._seeds = {seed.number: seed for seed in SEED_ORDERS}

    def change(
        self, key: str | None, request: str, action: Callable[[], BaseModel]
    ) -> dict[str, Any]:
        """Carries a change out and saves it. A known key gets its first answer instead."""
        if key and (earlier := self._changes.by_key.get(key)):
            if earlier.request != request:
                raise Invalid("This Idempotency-Key was used for a different request.")
            return earlier.answer
        answer = action().model_dump(mode="json")
        if key:
            self._changes.by_key[key] = Remembered(request=request, answer=answer)
        self._save()
        return answer

    def order(self, number: str) -> models.Order:
        seed = self._seed(number)
        items = [
            models.Item(name=name, quantity=quantity, price=Decimal(PRICES[name]))
            for name, quantity in seed.quantities.items()
        ]
        reached = self._opened - timedelta(days=seed.days_ago)
        shipped = self._shipped_at(seed)
        return models.Order(
            number=seed.number,
            status="cancelled" if seed.number in self._changes.cancelled else seed.status,
            customer_phone=seed.customer.phone,
            customer_email=seed.customer.email,
            total=sum((item.price * item.quantity for item in items), NOTHING),
            refunded=sum((refund.amount for refund in self.refunds(number)), NOTHING),
            items=items,
            created_at=shipped - PACKING if shipped else reached,
            delivered_at=reached if seed.status == "delivered" else None,
        )

    def orders_of(self, phone: str | None, email: str | None) -> list[models.Order]:
        if phone is None and email is None:
            raise Invalid("Give a phone or an email.")
        digits = _digits(phone)
        orders = [
            self.order(seed.number)
            for seed in self._seeds.values()
            if (digits and digits == _digits(seed.customer.phone))
            or (email and email.strip().lower() == seed.customer.email)
        ]
        return sorted(orders, key=lambda order: order.created_at, reverse=True)

    def shipment(self, number: str) -> models.Shipment:
        seed = self._seed(number)
        shipped = self._shipped_at(seed)
        if shipped is None:
            raise NotFound(f"Order {seed.number} has not been shipped.")
        delivered = seed.status == "delivered"
        return models.Shipment(
            carrier="Rota Aurora Transportes",
            tracking_code=f"RA55501{_digits(seed.number)}BR",
            status="delivered" if delivered else "in_transit",
            events=[
                models.TrackingEvent(at=shipped + after, description=description)
                for after, description in (JOURNEY if delivered else JOURNEY[:3])
            ],
        )

    def invoice(self, number: str) -> models.Invoice:
        order = self.order(number)
        shipped = self._shipped_at(self._seed(number))
        if shipped is None:
            raise NotFound(f"Order {order.number} has no invoice: one is issued when it ships.")
        invoice_number = f"NF-7{_digits(order.number)}"
        return models.Invoice(
            number=invoice_number,
            order_number=order.number,
            customer_phone=order.customer_phone,
            customer_email=order.customer_email,
            issued_at=shipped,
            total=order.total,
            currency=order.currency,
            url=f"https://casa-aurora.example/notas/{invoice_number}.pdf",
        )

    def refunds(self, number: str) -> list[models.Refund]:
        canonical = self._seed(number).number
        return [refund for refund in self._changes.refunds if refund.order_number == canonical]

    def refund(self, number: str, request: models.RefundRequest, key: str | None) -> models.Refund:
        order = self.order(number)
        left = order.total - order.refunded
        if request.amount > left:
            raise Invalid(f"Only {left} is left to refund on order {order.number}.")
        refund = models.Refund(
            id=f"REF-{5001 + len(self._changes.refunds)}",
            order_number=order.number,
            amount=request.amount.quantize(NOTHING),
            reason=request.reason,
            idempotency_key=key,
        )
        self._changes.refunds.append(refund)
        return refund

    def cancel(self, number: str) -> models.Order:
        order = self.order(number)
        if order.status not in ("pending", "paid"):
            raise Conflict(f"Order {order.number} cannot be cancelled: it is {order.status}.")
        self._changes.cancelled.append(order.number)
        return self.order(number)

    def replace(self, number: str, request: models.ReplacementRequest) -> models.Replacement:
        order = self.order(number)
        if order.status != "delivered":
            raise Conflict(f"Order {order.number} cannot be replaced: it is {order.status}.")
        replacement = models.Replacement(
            id=f"REP-{3001 + len(self._changes.replacements)}",
            order_number=order.number,
            **request.model_dump(),
        )
        self._changes.replacements.append(replacement)
        return replacement

    def free_slots(self) -> list[models.Slot]:
        """The weekdays of the coming week, in the shop's time zone."""
        zone = ZoneInfo("America/Sao_Paulo")
        today = clock.now().astimezone(zone).date()
        days = [today + timedelta(days=ahead) for ahead in range(1, 8)]
        taken = {each.starts_at for each in self._changes.appointments if each.status == "booked"}
        return [
            models.Slot(id=f"{start:%Y-%m-%dT%H:%M}", starts_at=start)
            for day in days
            for hour in APPOINTMENT_HOURS
            if day.weekday() < 5 and (start := datetime.combine(day, time(hour), zone)) not in taken
        ]

    def book(self, request: models.AppointmentRequest) -> models.Appointment:
        appointment = models.Appointment(
            id=f"APT-{2001 + len(self._changes.appointments)}",
            starts_at=self._free_slot(request.slot).starts_at,
            **request.model_dump(),
        )
        self._changes.appointments.append(appointment)
        return appointment

    def appointments(self) -> list[models.Appointment]:
        return [each for each in self._changes.appointments if each.status == "booked"]

    def appointment(self, id: str) -> models.Appointment:
        if found := next((each for each in self._changes.appointments if each.id == id), None):
            return found
        raise NotFound("There is no appointment with that id.")

    def move_appointment(self, id: str, slot: str) -> models.Appointment:
        appointment = self.appointment(id)
        if appointment.status != "booked":
            raise Conflict("That appointment was cancelled.")
        appointment.slot, appointment.starts_at = slot, self._free_slot(slot).starts_at
        return appointment

    def cancel_appointment(self, id: str) -> models.Appointment:
        appointment = self.appointment(id)
        appointment.status = "cancelled"
        return appointment

    def _free_slot(self, id: str) -> models.Slot:
        if found := next((slot for slot in self.free_slots() if slot.id == id), None):
            return found
        raise Conflict("That slot is not free. Choose one from /appointments/slots.")

    def _seed(self, number: str) -> SeedOrder:
        if seed := self._seeds.get(number.strip().upper()):
            return seed
        raise NotFound("There is no order with that number.")

    def _shipped_at(self, seed: SeedOrder) -> datetime | None:
        reached = self._opened - timedelta(days=seed.days_ago)
        return {"shipped": reached, "delivered": reached - TRANSIT}.get(seed.status)

    def _save(self) -> None:
        if self._state_file is None:
            return
        # Written aside and renamed, so that a kill never leaves half a file.
        self._state_file.parent.mkdir(parents=True, exist_ok=True)
        draft = self._state_file.with_name(f"{self._state_file.name}.new")
        draft.write_text(self._changes.model_dump_json(indent=2), encoding="utf-8")
        draft.replace(self._state_file)


def _load(state_file: Path | None) -> Changes:
    if state_file and state_file.exists():
        try:
            return Changes.model_validate_json(state_file.read_text(encoding="utf-8-sig"))
        except (ValidationError, UnicodeDecodeError) as error:
            raise Misconfigured(
                f"{state_file} is not a demo shop's state. Delete it to reset the shop."
            ) from error
    refunds = [
        models.Refund(
            id=f"REF-{_digits(seed.number)}",
            order_number=seed.number,
            amount=seed.refunded,
            reason="Um dos pacotes chegou rasgado",
        )
        for seed in SEED_ORDERS
        if seed.refunded
    ]
    return Changes(refunds=refunds)


def _digits(text: str | None) -> str:
    return re.sub(r"\D", "", text or "")
