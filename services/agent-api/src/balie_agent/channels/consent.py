"""Opting out and back in. Only a whole message counts: "cancelar meu pedido" is a request."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from sqlalchemy import update

from balie_agent.channels.ports import Channels
from balie_agent.channels.serving import is_live
from balie_agent.config.accounts import Account, Config
from balie_agent.config.texts import TEXTS
from balie_agent.conversations import opt_outs
from balie_agent.conversations.contacts import Chat
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.runs.intake import Intake
from balie_agent.schema.conversations import Message
from balie_agent.schema.runs import Run
from balie_kit import clock
from balie_kit.language import bare_words

# Each phrase, with its language where that is certain.
_OPT_OUTS: dict[str, str | None] = {
    **dict.fromkeys(["stop", "parar"]),
    **dict.fromkeys(
        [
            "pare",
            "sair",
            "descadastrar",
            "parar mensagens",
            "parar promocoes",
            "pare de me enviar mensagens",
            "pare de me mandar mensagens",
            "nao quero receber mensagens",
            "nao quero mais receber mensagens",
            "nao quero receber mais mensagens",
        ],
        "pt",
    ),
    **dict.fromkeys(
        [
            "stoppen",
            "afmelden",
            "uitschrijven",
            "geen berichten meer",
            "ik wil geen berichten meer",
        ],
        "nl",
    ),
    **dict.fromkeys(
        [
            "baja",
            "detener",
            "detener promociones",
            "no quiero mas mensajes",
            "no quiero recibir mas mensajes",
        ],
        "es",
    ),
    **dict.fromkeys(
        ["unsubscribe", "opt out", "stop all", "stop promotions", "stop messaging me"], "en"
    ),
}
_COURTESY = re.compile(r"^(?:please|por favor) | (?:please|por favor|aub|alsjeblieft)$")
_QUOTED = re.compile(r"(?<!\w)[“‘«\"'*]([^”’»\"'*]+)[”’»\"'*]")
_CAPITALS = re.compile(r"\b[A-ZÀ-Ý]{3,}\b")
_LONGEST = 80


@dataclass(frozen=True)
class Consent:
    config: Config
    channels: Channels
    intake: Intake
    outbox: Outbox
    handoffs: Handoffs

    async def settles(self, chat: Chat, message: Message, at: datetime) -> bool:
        """Deals with a message that opts out or in, or follows an opt-out. It then needs no run."""
        account, customer = self.config.account(chat.conversation.account), chat.customer
        if customer.opted_out_at:
            if is_opt_in(message.text, account) and at >= customer.opted_out_at:
                message.kind, customer.opted_out_at = "opt_in", None
                await self._confirm(chat, "greeting")
            elif not is_opt_out(message.text):
                self._hand_off(chat, "The customer wrote after opting out of messages.")
            return True
        if is_opt_in(message.text, account) and await _lifts_kept_opt_out(chat, at):
            message.kind = "opt_in"
            await self._confirm(chat, "greeting")
            return True
        if not is_opt_out(message.text) or message.details.keys() & {"forwarded", "choice"}:
            return False
        message.kind, customer.opted_out_at = "opt_out", at
        conversation = chat.conversation
        conversation.language = _OPT_OUTS[_plain(message.text)] or conversation.language
        stopped = await chat.session.scalars(
            update(Run)
            .where(Run.conversation_id == conversation.id, Run.stop_reason.is_(None))
            .where(Run.status.in_(["pending", "running"]))
            .values(stop_reason="withdrawn", not_before=clock.now())
            .returning(Run.id)
        )
        if stopped.all():
            self._hand_off(chat, "The customer opted out of messages before they were answered.")
        await self._confirm(chat, "opted_out")
        return True

    def _hand_off(self, chat: Chat, reason: str) -> None:
        self.handoffs.request(chat.session, chat.conversation, reason, headline=reason)

    async def _confirm(self, chat: Chat, key: str) -> None:
        """Each takes a turn as a run does. In a flood the wish counts, but is not confirmed."""
        is_in_turn = self.intake.next_turn(chat.customer) <= clock.now()
        if is_in_turn and await is_live(chat, self.config, self.channels):
            conversation = chat.conversation
            text = self.config.account(conversation.account).text(key, conversation.language)
            details = {"confirms_consent": True}
            await self.outbox.say(chat.session, conversation, "system", text, details=details)


async def _lifts_kept_opt_out(chat: Chat, at: datetime) -> bool:
    """Whether they had opted out before they were erased."""
    kept = await opt_outs.kept_from_before(chat.session, chat.customer)
    if lifted := [each for each in kept if each.opted_out_at <= at]:
        await opt_outs.forget(chat.session, lifted)
    return bool(lifted)


def is_opt_out(text: str) -> bool:
    return _plain(text) in _OPT_OUTS


def is_opt_in(text: str, account: Account) -> bool:
    """The words are those that the confirmation names, so a business can choose its own."""
    own = (account.text("opted_out", language) for language in TEXTS["opted_out"])
    return _plain(text) in _words_named_in(*TEXTS["opted_out"].values(), *own)


@lru_cache
def _words_named_in(*wordings: str) -> set[str]:
    named = (w for each in wordings for w in (*_QUOTED.findall(each), *_CAPITALS.findall(each)))
    return {_plain(word) for word in named} - {"", *_OPT_OUTS}


def _plain(text: str) -> str:
    if len(text) > _LONGEST:
        return ""
    return _COURTESY.sub("", bare_words(text))
