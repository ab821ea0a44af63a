"""What the stand-in for Claude says in each benchmark."""

import random
import re

from tests.fakes.brains import Reply, Request, approve, call, cite, say

LONG_RUN_TURNS = 12
SLOW_SECONDS = (2, 5)
_pauses = random.Random(0)


def locate_order(request: Request) -> Reply:
    """Each step needs the result of the one before, so a right answer proves all five."""
    match [result.json for result in request.tool_results]:
        case []:
            return call("find_order", order=re.findall(r"ORD-\d+", request.text)[-1])
        case [order]:
            return call("track_parcel", parcel=order["parcel"])
        case results:
            return say(f"Your order {results[0]['order']} is in {results[1]['city']}.")


def answer_from_pages(request: Request) -> Reply:
    """Searches only when it was handed no passage, as a plain tool loop always is."""
    if request.passages:
        return cite(request.passages[0])
    if not request.tool_results:
        return call("search_knowledge", query=request.texts[-1])
    return call("handoff_to_human", reason="The pages do not say.")


def answer_slowly(request: Request) -> Reply:
    return answer_from_pages(request).after(_pauses.uniform(*SLOW_SECONDS))


def approve_slowly(request: Request) -> Reply:
    return approve(request).after(_pauses.uniform(*SLOW_SECONDS))


def go_through_orders(request: Request) -> Reply:
    """Lists the customer's orders, then looks five of them up, and their shipments."""
    done = len(request.tool_results)
    if not done:
        return call("list_orders")
    if done == LONG_RUN_TURNS - 1:
        return say("Conferi os seus pedidos mais recentes.")
    orders = list(dict.fromkeys(re.findall(r"ORD-\d+", request.tool_results[0].text)))
    order, is_second = divmod(done - 1, 2)
    tool = "check_shipment_status" if is_second else "lookup_order"
    return call(tool, order_number=orders[order])
