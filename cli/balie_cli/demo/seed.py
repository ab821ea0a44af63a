"""The made-up customers and orders that the demo shop opens with."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

Status = Literal["pending", "paid", "shipped", "delivered", "cancelled"]


@dataclass(frozen=True)
class DemoCustomer:
    name: str
    phone: str | None
    email: str
    lang: str


@dataclass(frozen=True)
class SeedOrder:
    """`days_ago` is when the order reached its status, so the demo never grows stale."""

    number: str
    customer: DemoCustomer
    status: Status
    days_ago: int
    quantities: dict[str, int]
    refunded: Decimal | None = None


CONCEICAO = DemoCustomer("Conceição Araújo", "+5511955550101", "conceicao@example.com", "pt")
JOAO = DemoCustomer("João Brandão", "+5531985550102", "joao@example.com", "pt")
INAKI = DemoCustomer("Iñaki Peña", "+525555550103", "inaki@example.com", "es")
ZOE = DemoCustomer("Zoë de Wit", "+31655550104", "zoe@example.com", "nl")
ALEX = DemoCustomer("Alex Morgan", None, "alex@example.com", "en")
DEMO_CUSTOMERS = (CONCEICAO, JOAO, INAKI, ZOE, ALEX)

_CUPS = {
    f"{piece} de cerâmica esmaltada, linha Serra, cor {colour}": price
    for piece, price in {
        "Xícara para espresso 80 ml": "24.90",
        "Xícara para cappuccino 180 ml": "32.90",
        "Caneca com alça larga 350 ml": "39.90",
        "Pires com borda alta 14 cm": "16.90",
        "Prato de sobremesa 19 cm": "29.90",
        "Tigela para cereais 500 ml": "34.90",
    }.items()
    for colour in ("areia", "terracota", "musgo", "anil", "grafite", "mostarda", "rosa", "marfim")
}

PRICES = {
    "Prensa francesa 600 ml": "89.90",
    "Coador de cerâmica": "59.90",
    "Filtros de papel, 100 unidades": "19.90",
    "Café em grãos 250 g": "39.90",
    "Jarra de vidro 500 ml": "74.50",
    "Cafeteira italiana 6 xícaras": "129.90",
    "Moedor Manual Alvorada": "249.00",
    "Chaleira elétrica bico de ganso": "329.00",
    "Balança com cronômetro": "159.00",
    "Frigideira de ferro fundido 26 cm": "189.90",
    **_CUPS,
}

SEED_ORDERS = (
    SeedOrder("ORD-1042", CONCEICAO, "delivered", 3, {"Prensa francesa 600 ml": 1}),
    SeedOrder("ORD-1041", CONCEICAO, "delivered", 5, {"Jarra de vidro 500 ml": 1}),
    SeedOrder("ORD-1039", CONCEICAO, "delivered", 8, {"Coador de cerâmica": 1}),
    SeedOrder("ORD-1037", CONCEICAO, "delivered", 10, {"Filtros de papel, 100 unidades": 2}),
    SeedOrder("ORD-1035", CONCEICAO, "delivered", 12, {"Moedor Manual Alvorada": 1}),
    SeedOrder("ORD-1033", CONCEICAO, "delivered", 15, {"Café em grãos 250 g": 2}, Decimal("39.90")),
    SeedOrder("ORD-1001", CONCEICAO, "delivered", 90, {"Coador de cerâmica": 1}),
    SeedOrder("ORD-1030", CONCEICAO, "delivered", 20, dict.fromkeys(_CUPS, 1)),
    SeedOrder("ORD-1048", CONCEICAO, "shipped", 2, {"Chaleira elétrica bico de ganso": 1}),
    SeedOrder("ORD-1051", CONCEICAO, "pending", 0, {"Balança com cronômetro": 1}),
    SeedOrder(
        "ORD-1040",
        JOAO,
        "delivered",
        6,
        {"Coador de cerâmica": 1, "Filtros de papel, 100 unidades": 1},
    ),
    SeedOrder("ORD-1050", JOAO, "paid", 1, {"Frigideira de ferro fundido 26 cm": 1}),
    SeedOrder("ORD-1045", INAKI, "shipped", 4, {"Cafeteira italiana 6 xícaras": 1}),
    SeedOrder("ORD-1038", ZOE, "delivered", 9, {"Prensa francesa 600 ml": 1}),
    SeedOrder("ORD-1036", ALEX, "delivered", 11, {"Jarra de vidro 500 ml": 1}),
    SeedOrder("ORD-1034", ALEX, "cancelled", 18, {"Moedor Manual Alvorada": 1}),
)
