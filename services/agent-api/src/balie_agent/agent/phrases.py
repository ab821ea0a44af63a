"""Recognises, without a model, that a customer asks for a person, or whether this is one."""

import re

from balie_kit.language import fold
from balie_kit.small_talk import without_small_talk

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
_MAN_OR_MACHINE = rf"""
    {_ARTICLE}(robo|robot|(chat)?bot|ia|ai|maquina|machine|computer|humano|human|pessoa|persona
    |person|mens|gente|atendente|medewerker|iemand)( real| de verdade?| mesmo| being)?
"""
_IF_AUTOMATED = _pattern(rf"""
    ((voce|vc|tu|isso) (e|eh)|(e|eh)( voce| vc)?|(es?tou|to) falando com|eres|es usted|sos
    |(hablo|estoy hablando) con|ben (je|jij)|bent u|is dit|(praat|spreek) ik met|are (you|u)|is this
    |am i (talking|speaking) (to|with))
    [ ]{_MAN_OR_MACHINE}
    ( (ou|o|of|or)( e| eh| eres| com| con| met)? ({_MAN_OR_MACHINE}|nao|no|niet|not))?
""")
# Before a request in its clause, these make it a refusal, a report, or a question about the need.
_NOT_ASKED = _pattern(r"""
    \b((nao|n|nem|no|not|don t|dont|sem|sin|zonder|without|geen|(?<!kan ik )niet)
        ( quero| precis[oa]| e| necessario| quiero| necesito| hace falta| really| want| need| de| to
        | met| een)*
    |^(eu )?vou|^voy a|acab\w+ de|(^|ja )consegui|do i (need|have) to) $
""")
_SOMEONE_ELSE = _pattern(r"""
    [ ]((d[oae]l?|at|from|van|bij)( \w+)? (banco|bank|cartao|tarjeta)|thuis)\b
""")


def words(text: str) -> str:
    """Lower case, no accents or punctuation, and `oiii` as `oi`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"([a-z])\1{2,}", r"\1", fold(text))))


def asks_if_automated(text: str) -> bool:
    return bool(_IF_AUTOMATED.fullmatch(words(text)))


def asks_for_person(text: str) -> bool:
    sentences = re.split(r"[.!?\n]", text)
    if any(_BARE_REQUEST.fullmatch(without_small_talk(words(each))) for each in sentences):
        return True
    # By clause: in "Não, quero falar com um atendente" the comma ends the "no".
    clauses = (words(each) for sentence in sentences for each in sentence.split(","))
    return any(
        not (
            _NOT_ASKED.search(clause, 0, found.start()) or _SOMEONE_ELSE.match(clause, found.end())
        )
        for clause in clauses
        for found in _REQUEST.finditer(clause)
    )
