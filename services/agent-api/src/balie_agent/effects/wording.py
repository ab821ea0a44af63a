"""What people are told about an effect. It comes from the ledger, never from the model."""

from decimal import Decimal

from babel.numbers import format_currency

from balie_agent.config.accounts import Account
from balie_agent.effects.repeats import DOUBT
from balie_agent.schema.effects import Effect
from balie_contracts.effects import EffectStatus

_NEWS: dict[EffectStatus, str] = {
    "waiting": "waiting",
    "approved": "waiting",
    "sending": "unknown",
    "unknown": "unknown",
    "done": "done",
    "refused": "refused",
    "rejected": "rejected",
    "expired": "expired",
}


def refund_label(
    account: Account, language: str, amount: Decimal, currency: str, order: str
) -> str:
    written = format_currency(amount, currency, locale=language)
    return account.text("refund", language, amount=written, order=order)


def has_news(effect: Effect) -> bool:
    return effect.announced != _NEWS[effect.status]


def announce(
    effect: Effect,
    account: Account,
    language: str,
    conversation_id: str,
    is_overtaken: bool = False,
) -> str:
    """The sentence for its present state, recorded as told if it is said where it was asked."""
    news = _NEWS[effect.status]
    key = "effect_repeated" if news == effect.announced == "done" else f"effect_{news}"
    if effect.approval_reason == DOUBT and news in ("refused", "rejected", "expired"):
        key = "effect_not_repeated"  # "not approved" would deny the first one, which may stand
    if conversation_id == effect.conversation_id:
        effect.announced = news
    return account.text("effect_overtaken" if is_overtaken else key, language, what=effect.label)


def for_staff(operation: str, status: EffectStatus) -> str:
    """Why a conversation waits, while an outcome is unknown and after it has been learnt."""
    if status == "unknown":
        return f"It is unknown whether {operation} happened. Check, then settle it."
    if status == "done":
        return f"It turned out that {operation} happened. See whether the customer needs more."
    return f"It turned out that {operation} did not happen. The customer may still want it."


def overtaken_for_staff(operation: str) -> str:
    return f"{operation} was confirmed only after another change. Check which of them stands."
