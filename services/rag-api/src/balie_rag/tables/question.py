"""What a customer's question asks of a catalogue, in Portuguese, Dutch, Spanish or English."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from balie_kit.language import fold
from balie_kit.stopwords import STOPWORDS
from balie_rag.tables.notation import CURRENCY, DIGITS, Amount, amount
from balie_rag.tables.words import WORD, word_of


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PRICE_WORDS = _words(
    """preco precos valor valores custa custam sai precio precios cuesta cuestan vale valen prijs
    prijzen kost kosten price prices cost costs"""
)
STOCK_WORDS = _words("estoque stock voorraad existencias quantidade qtd qtde cantidad aantal qty")
# These ask about the whole range, and so do not go on from an earlier question.
_ANYTHING = _words(
    """oq oque algo coisa coisas produto produtos item itens items opcao opcoes cosa cosas producto
    productos opcion opciones iets product producten artikel artikelen opties anything something
    products option options things"""
)
_SHOPPING = _words(
    """vende vendem vendes venden sell sells verkopen verkoop verkoopt teria teriam tiver temos
    tienes teneis got procuro procurando busco buscando looking zoek comprar buy kopen ver see zien
    mostra mostrar show toon lista list disponivel disponiveis disponible disponibles available
    beschikbaar leverbaar ainda aun todavia still tamanho tamanhos tam talla tallas size sizes maat
    maten cor cores color colores colors colour colours kleur kleuren oferecem trabalham possuem
    existe ofrecen offer carry loja tienda store shop winkel whats ok blz pf porfa tbm tb one"""
)
# Stop words that ask for more than what is listed in a row.
_EXPLAINING = _words("como porque pq quando onde cuando donde hoe waarom wanneer waar how why when")
_EXPLAINING |= {"where"}
_DENYING = _words("nao no niet geen not")
_JOINING = _words("ou or of o e and en y")
_SIZES = _words("s m")
_MODELS = _words("pro se")  # stop words in Portuguese, but not in "iPhone 14 Pro"

_NOISE = re.compile(
    r"\b(bo[ma] (dia|tarde|noite)|buen[oa]s (dias|tardes|noches)|tudo (bem|bom)|goede\w+|[pc]/"
    r"|good (morning|afternoon|evening))|['’](s|m|re|ve|d|ll)\b"
)
_GENERAL = re.compile(r"\b(o que|o q|^que|what do|what can|wat)\b")
_LIMITS = {
    # A bare "max" needs a currency, since "Air Max 90" is a shoe.
    "<=": rf"ate|no max(imo)?|max(imo|imum|imaal|(?= (?:[\d.,]+ ?)?{CURRENCY}))|hasta|tot|up to"
    r"|at most"
    r"|(nao|no|not|niet) (mais|mas|more|meer) (de|que|than|dan)",
    "<": r"(menos|abaixo|debajo|menor|inferior|mais barat[oa]s?) (de|do que|que|a)|under|below"
    r"|(less|cheaper) than|onder( de)?|(minder|goedkoper) dan",
    ">=": r"a partir de|desde|vanaf|at least|pelo menos|al menos|(no )?minim(o|um|aal)|from",
    ">": r"(mais|mas|acima|encima|maior|superior) (de|do que|que|a)|over|above|more than"
    r"|boven( de)?|meer dan",
}
_UNITS = (
    r"(?:kg|gr?|ml|l|litros?|liter|cm|mm|m|gb|tb|w|v|dias?|days?|dagen|mes(?:es)?|anos?|years?)\b"
)
_AMOUNT = (
    rf"(?:{CURRENCY} ?)?(?:{DIGITS})(?: ?mil\b)?(?: ?(?:{CURRENCY}|contos?\b|{_UNITS}))?"
    r"(?![\w%/:]|[.,]\d| ?(?:x|h|horas?|vezes|%)\b)"
)
_BOUND = re.compile(
    rf"\b(?:entre|de|between|from|tussen(?: de)?|van) (?P<low>{_AMOUNT})"
    rf" (?:e|a|ate|y|and|to|en|tot) (?P<high>{_AMOUNT})"
    + "".join(
        rf"|\b(?:{words}) (?:uns |unos )?(?P<limit{index}>{_AMOUNT})"
        for index, words in enumerate(_LIMITS.values())
    )
    + rf"|(?P<budget>(?={CURRENCY}|[\d.,]+ ?{CURRENCY}){_AMOUNT})"
)
_CHEAPEST = re.compile(r"\b(mais|mas) (barat[oa]s?|em conta)|menor preco|cheapest|goedkoopste?")
_DEAREST = re.compile(r"\b(mais|mas) car[oa]s?\b|most expensive|duurste?")
_MOST_WORDS = 40


class Kind(Enum):
    SUBJECT = auto()  # it should be in a cell
    FILLER = auto()
    JOINER = auto()
    OTHER_TOPIC = auto()  # it is in no cell, and a row will not do as the answer


class Word(NamedTuple):
    text: str
    kind: Kind


class Bound(NamedTuple):
    op: str
    amount: Amount


@dataclass(frozen=True)
class Asked:
    words: list[Word]
    bounds: list[Bound]
    direction: int  # 1 for the cheapest, -1 for the dearest, else 0
    is_general: bool

    def mentions(self, words: frozenset[str]) -> bool:
        return any(word.text in words for word in self.words)


def read_question(question: str) -> Asked:
    text = _NOISE.sub(" ", " ".join(fold(question).split()))
    bounds = [bound for found in _BOUND.finditer(text) for bound in _bounds(found)]
    text = _BOUND.sub(" ", text)
    direction = 1 if _CHEAPEST.search(text) else -1 if _DEAREST.search(text) else 0
    found = list(map(word_of, WORD.findall(_DEAREST.sub(" ", _CHEAPEST.sub(" ", text)))))
    # The A of "vitamina A" is no article.
    letters = set() if question.isupper() else set(re.findall(r"(?<=\w )[A-HJ-Z]\b", question))
    kinds = [Kind.SUBJECT if word.upper() in letters else _kind(word) for word in found]
    for position, word in enumerate(found[1:], start=1):
        before, after = found[position - 1], "".join(found[position + 1 : position + 2])
        if word in _MODELS and (before.isdigit() or not after.isalpha()):
            kinds[position] = Kind.SUBJECT
    for position, word in enumerate(found[:-1]):
        # "nao tem camiseta?" asks for one, and "camiseta nao branca" rules one out.
        is_in = word == "no" and "nao" not in found and "tem" in found  # Portuguese for "in the"
        if word in _DENYING and kinds[position + 1] == Kind.SUBJECT and not is_in:
            kinds[position] = Kind.OTHER_TOPIC
    words = [Word(*pair) for pair in zip(found, kinds, strict=True)]
    if len(words) > _MOST_WORDS:
        words = [*words[:_MOST_WORDS], Word("", Kind.OTHER_TOPIC)]
    is_general = bool(_GENERAL.search(text) or _ANYTHING.intersection(found))
    return Asked(words, bounds, direction, is_general)


def _kind(word: str) -> Kind:
    if word in _EXPLAINING:
        return Kind.OTHER_TOPIC
    if word in _JOINING:
        return Kind.JOINER
    is_idle = word in STOPWORDS or word in _SHOPPING or word in _ANYTHING or word in STOCK_WORDS
    return Kind.FILLER if is_idle and word not in _SIZES else Kind.SUBJECT


def _bounds(found: re.Match[str]) -> list[Bound]:
    ops = {"low": ">=", "high": "<=", "budget": "<="}
    ops |= {f"limit{index}": op for index, op in enumerate(_LIMITS)}
    bounds = []
    for group, op in ops.items():
        text = re.sub(r" ?mil\b|contos?", "", found[group] or "")
        if read := amount(text):
            thousands = 1000 if re.search(r"\d ?mil\b", found[group]) else 1
            bounds.append(Bound(op, read._replace(factor=read.factor * thousands)))
    if len(bounds) == 2 and not bounds[0].amount.unit:  # "entre 1 e 2 kg"
        bounds[0] = Bound(">=", bounds[1].amount._replace(digits=bounds[0].amount.digits))
    return bounds
