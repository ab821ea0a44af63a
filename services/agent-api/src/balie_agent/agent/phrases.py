"""What code recognises in a message without a model: small talk, and asking for a person."""

import re
from typing import Literal

from balie_kit.language import fold

SmallTalk = Literal["greeting", "thanks", "acknowledgement"]

_GREETING = r"""
    oi+e?|ola|opa|e ?ai|alo|bom dia|boa (tarde|noite)|(tudo|td) (bem|bom|certo)|como vai
    |hola|holi|buenas( tardes| noches)?|buen(os)? dias?|que tal|como (estas?|va)
    |hoi|hallo|dag|goe(de|ie)n?(morgen|middag|avond|dag)|hoe gaat het
    |hi|hiya|hello|hey|good (morning|afternoon|evening|day)|how are you|start
"""
_THANKS = r"""
    (muito |mto )?(o?brigad[oa]|obg)( mesmo| pela ajuda)?|valeu|vlw|agradeco
    |(muchas |muchisimas |mil )?gracias( por (la|tu|su) ayuda)?
    |(hartelijk |heel erg |alvast )?(bedankt|dank ?(je|u)? ?(wel)?)( voor (de|je|uw) hulp)?
    |(many )?(thanks|thank you|thx)( a lot| (so|very) much)?( for (the|your) help)?|cheers
"""
_ACKNOWLEDGEMENT = r"""
    ok(ay|e|ey)?|certo|beleza|blz|entendi|combinado|otimo|perfeito|ta( bom)?|tchau|ate (mais|logo)
    |vale|listo|perfecto|genial|de acuerdo|entendido|adios|hasta luego
    |prima|top|duidelijk|is goed|doei|tot ziens|great|perfect|cool|got it|alright|(good)?bye
"""
_FRIENDLY = set("👍👌🙏👏🙌✅❤💙💚🥰😍😊🙂😀😃😁😉")
_ADDRESS = "pessoal|gente|amig[oa]|a todos|there|all|team|daar|allemaal"

_PERSON = r"""
    atendentes?|atendimento humano|(ser )?humano|pessoa( real| de verdade)?|alguem|gerente
    |agente( humano)?|asesora?|operadora?|persona( real)?|alguien|representante|supervisor
    |medewerker|mens|iemand|persoon|klantenservice
    |human( being| agent)?|(live )?agent|person|someone|somebody|operator|representative|manager
"""
# These name a person on their own or after "I want"; "someone" needs a verb of talking.
_STAFF = r"""
    atendente|atendimento humano|humano|pessoa (real|de verdade)|agente( humano)?|asesora?|operador
    |persona real|medewerker|(echt )?mens|human( being| agent)?|(live )?agent|real person|operator
    |representative
"""
_ARTICLE = r"((um|uma|o|a|algum|un|una|el|algun|een|an|the|some|real|live|actual|echte?) )*"
_PLEASE = (
    r"( (por favor|pfv?|porfa|please|pls|graag|aub|alstublieft|alsjeblieft|agora|ahora|nu|now))*"
)


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\n\s*", "", text))


_KINDS: dict[SmallTalk, str] = {
    "thanks": _THANKS,
    "greeting": _GREETING,
    "acknowledgement": _ACKNOWLEDGEMENT,
}
_ANY_SMALL_TALK = _pattern(rf"\b({_GREETING}|{_THANKS}|{_ACKNOWLEDGEMENT}|{_ADDRESS})\b")
_SMALL_TALK = {kind: _pattern(rf"\b({text})\b") for kind, text in _KINDS.items()}
_BARE_REQUEST = _pattern(rf"{_ARTICLE}({_STAFF}|pessoa|persona|person){_PLEASE}")
_REQUEST = _pattern(rf"""
    \b((falar|fala|conversar|hablar|comunicarme|comunicar|praten|spreken|talk|speak|chat)
        ( \w+)? (com|c|con|met|to|with) {_ARTICLE}({_PERSON})
    |(passa|passe|passar|transfere|transfira|transferir|pasame|pasa|pasar|comunicame|transfer
        |connect|put me through|verbind me door|doorverbinden)( me| m)?
        [ ](para|pra|pro|con|a|to|with|met) {_ARTICLE}({_STAFF})
    |(quero|queria|preciso de|chama|chame|chamar|cade|quiero|necesito|ik wil( graag)?|want|need
        |get me) {_ARTICLE}({_STAFF}){_PLEASE}$
    |(passa|pasa|pasame)( me)? (para|pra|con) (alguem|alguien)
    |((nao quero|no quiero|don ?t want to) (falar com|hablar con|talk to)|wil niet met)
        [ ]{_ARTICLE}(robo|robot|bot|maquina|machine)( praten)?$
    |({_PERSON})( te)? (spreken|praten|aan de lijn))\b
""")
_DENIAL = _pattern(r"""
    \b(nao (quero|preciso|precisa)|no (quiero|necesito)|sem|sin|zonder|without
    |hoef( \w+)?( geen| niet)
    |geen|(don t|dont|do not|no) (want|need))( de| to| te)? $
""")
_NOT = _pattern(r"\b(nao|no|don t|dont|not) $")


def words(text: str) -> str:
    """Lower case, no accents or punctuation, and `oiii` as `oi`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"([a-z])\1{2,}", r"\1", fold(text))))


def small_talk(text: str) -> SmallTalk | None:
    """The kind of a message that holds nothing else."""
    plain = words(text)
    if _ANY_SMALL_TALK.sub("", plain).strip():
        return None
    if not plain:
        if set(text) & _FRIENDLY:
            return "acknowledgement"
        return "greeting" if set(text) & set("?👋") else None
    return next((kind for kind, found in _SMALL_TALK.items() if found.search(plain)), "greeting")


def asks_for_person(text: str) -> bool:
    for sentence in re.split(r"[.!?\n]", text):
        plain = words(sentence)
        if _BARE_REQUEST.fullmatch(" ".join(_ANY_SMALL_TALK.sub("", plain).split())):
            return True
        for match in _REQUEST.finditer(plain):
            before = plain[: match.start()]
            # "Não, quero falar com um atendente" is a request: the comma ends the "no".
            denied = _DENIAL.search(before) or _NOT.search(before)
            if not denied or re.search(r"\b(n[aã]o|no|nee),", sentence, re.IGNORECASE):
                return True
    return False
