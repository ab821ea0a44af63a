"""Accounts that each have a stand-in shop, and a model that calls what it is told to."""

import json

from tests.fakes.brains import call, stop


def does_as_told(request):
    """The customer writes the tool call; the model makes it, and adds nothing."""
    if request.last_results:
        return stop("end_turn")
    asked = json.loads(request.texts[-1])
    return call(asked.pop("tool"), **asked)


def account_of(shop, url):
    automatic = {"per_order": 100, "per_customer_per_day": 200}
    refunds = {"statuses": ["delivered", "completed"], "automatic": automatic}
    return {
        "business": {"language": "en"},
        "shop": shop.settings(url),
        "agents": {"support": {"collection": None, "refunds": refunds}},
    }
