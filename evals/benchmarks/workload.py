"""The run that every side carries out. The peers import this, so it needs nothing installed."""

MODEL = "claude-sonnet-5-6"
MAX_TOKENS = 4096
CONCURRENCY = 50
POLICY = "You help the customers of a web shop. Look their orders up, and be brief."

_CITIES = ("Recife", "Utrecht", "Sevilla", "Leeds", "Curitiba")


def question(number: int) -> str:
    return f"Where is my order ORD-{number}?"


def right_answer(number: int) -> str:
    return f"Your order ORD-{number} is in {_CITIES[number % len(_CITIES)]}."


async def find_order(order: str) -> dict[str, str]:
    """Finds the parcel of an order."""
    return {"order": order, "parcel": order.replace("ORD", "BOX")}


async def track_parcel(parcel: str) -> dict[str, str]:
    """Tells where a parcel is."""
    return {"parcel": parcel, "city": _CITIES[int(parcel.removeprefix("BOX-")) % len(_CITIES)]}
