"""What every stand-in shop has: sales, the money that went back, and faults to inject."""

import itertools
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal

from starlette.requests import Request
from starlette.responses import HTMLResponse

from balie_kit import clock

_IDS = itertools.count(7001)
_NUMBERS = itertools.count(1001)


@dataclass
class Refunded:
    amount: Decimal
    note: str = ""
    key: str | None = None
    state: str = "paid"  # or pending, or failed
    id: int = field(default_factory=_IDS.__next__)


@dataclass
class Sale:
    """Two mugs. `faults` has one for each next refund that is asked of it."""

    phone: str | None = None
    email: str | None = None
    customer_id: int | None = None
    total: Decimal = Decimal("400.00")
    state: str = "delivered"  # or shipped, or paid
    gateway: str = "paid"  # what becomes of a refund; see `Refunded.state`
    days_old: int = 3
    lags: bool = False  # its refunds do not show on the order
    paid_by_hand: bool = False
    number: int = field(default_factory=_NUMBERS.__next__)
    id: int = field(default_factory=_IDS.__next__)
    refunds: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    asked: int = 0  # calls to refund it

    @property
    def paid_back(self):
        return [str(each.amount) for each in self.refunds if each.state == "paid"]

    @property
    def refunded(self):
        shown = [] if self.lags else self.paid_back
        return sum(map(Decimal, shown), Decimal("0.00"))

    @property
    def created_at(self):
        return clock.now().replace(microsecond=0) - timedelta(days=self.days_old)

    @property
    def tracking_code(self):
        return None if self.state == "paid" else f"AA{self.number}BR"


@dataclass
class Fault:
    """A proxy's page in place of the shop's answer. `applied`: the shop did the work."""

    status: int = 502
    applied: bool = True


class FakeShop:
    """An ASGI application. A kind of shop gives `settings`, `answer` and `number_of`."""

    can_refund = True

    def __init__(self):
        self.sales = []
        self.requests = []
        self.is_down = False
        self.after_refund = None  # async; the shop has the refund, and has not answered yet

    def sell(self, **details):
        self.sales.insert(0, Sale(**details))
        return self.sales[0]

    def number_of(self, sale):
        return str(sale.number)

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            request = Request(scope, receive)
            self.requests.append(request)
            response = _page(503) if self.is_down else await self.answer(request)
            await response(scope, receive, send)

    async def refunding(self, sale, work):
        """`work` takes the refund, and gives the response."""
        sale.asked += 1
        fault = sale.faults.pop(0) if sale.faults else None
        response = None if fault and not fault.applied else work()
        if self.after_refund:
            await self.after_refund(sale)
        return _page(fault.status) if fault else response


def _page(status):
    return HTMLResponse("<h1>We will be right back</h1>", status)


def only(record, fields):
    return {key: record[key] for key in fields.split(",") if key in record} if fields else record
