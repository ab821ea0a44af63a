"""What to do about each of Meta's error codes. The HTTP status says nothing: throttling is 400."""

from dataclasses import dataclass
from typing import Literal

Action = Literal["slow_down", "retry", "hold", "template", "other_address", "give_up"]

_LONGEST_DETAILS = 500
_TOKEN = "the access token has expired or is not valid; set a new one and restart Balie"
_PERMISSION = "the token lacks a permission; give it whatsapp_business_messaging for this number"
_CODES: list[tuple[tuple[int, ...], Action, str]] = [
    ((4, 80007, 130429), "slow_down", "the number is sending too fast"),
    ((131056,), "slow_down", "too many messages went to this customer"),
    ((1, 2, 131000, 131016, 131057, 133004), "retry", "WhatsApp has a fault or an outage"),
    ((131047,), "template", "the customer last wrote over 24 hours ago"),
    ((0, 190), "hold", _TOKEN),
    ((3, 10, 131005, *range(200, 300)), "hold", _PERMISSION),
    ((368, 130497, 131031), "hold", "Meta has restricted the account; see WhatsApp Manager"),
    ((131042,), "hold", "the account has a payment problem; see its billing in WhatsApp Manager"),
    ((131048,), "hold", "Meta limits the number after spam reports; see its quality rating"),
    ((131037,), "hold", "the number's display name is not approved; see WhatsApp Manager"),
    ((131064,), "hold", "Meta limits the number for misclassified templates; see WhatsApp Manager"),
    ((133010,), "hold", "the number is not registered for the Cloud API"),
    ((131026,), "give_up", "the customer cannot be reached on WhatsApp"),
    ((131030,), "other_address", "the customer is not among the test number's recipients"),
    ((130472, 131049, 131050), "give_up", "Meta withholds marketing from this customer"),
    ((131053,), "give_up", "WhatsApp cannot use this file; save it in another format"),
    ((132000, 132012, 132018), "give_up", "the parameters do not fit the template"),
    ((132001,), "give_up", "no approved template has this name and language"),
    ((132015, 132016), "give_up", "the template is paused or disabled"),
    ((100,), "give_up", "the request is not valid, or the ID is not one that this token may use"),
]


@dataclass(frozen=True)
class Refusal:
    action: Action
    reason: str
    growth: int = 2  # of the wait between tries
    details: str = ""  # in Meta's words, which can name the customer


def refusal_for(code: int, details: str = "") -> Refusal:
    action: Action = "give_up"
    reason = "see Meta's list of error codes"
    for codes, known_action, known_reason in _CODES:
        if code in codes:
            action, reason = known_action, known_reason
    growth = 4 if code == 131056 else 2
    return Refusal(action, f"WhatsApp error {code}: {reason}.", growth, details[:_LONGEST_DETAILS])


def is_about_the_token(reason: str) -> bool:
    return _TOKEN in reason
