"""Opting out and back in. Only a whole message counts: "cancelar meu pedido" is a request."""

import re

from balie_agent.config.accounts import Account
from balie_agent.config.texts import TEXTS
from balie_kit.language import fold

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


def is_opt_out(text: str) -> bool:
    return _plain(text) in _OPT_OUTS


def language_of_opt_out(text: str) -> str | None:
    return _OPT_OUTS.get(_plain(text))


def is_opt_in(text: str, account: Account) -> bool:
    """The words are those that the confirmation names, so a business can choose its own."""
    built_in = TEXTS["opted_out"]
    wordings = [*built_in.values(), *(account.text("opted_out", lang) for lang in built_in)]
    named = (w for each in wordings for w in (*_QUOTED.findall(each), *_CAPITALS.findall(each)))
    return _plain(text) in {_plain(word) for word in named} - {""}


def _plain(text: str) -> str:
    if len(text) > _LONGEST:
        return ""
    return _COURTESY.sub("", " ".join(re.findall(r"[^\W_]+", fold(text))))
