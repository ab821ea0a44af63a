"""Replaces personal details in a text by what they are: `[phone]`, `[name]`.

It goes by what Balie knows of the customer, and by shape. A name or place that nothing announces
stays; see docs/evals.md.
"""

import re
import unicodedata
from collections.abc import Iterable

from balie_kit.language import fold

_CAPITALISED = r"[A-ZÀ-ÖØ-Þ][^\W\d_]+(?:['’-][^\W\d_]+)*"
_PARTICLES = "de|da|do|das|dos|del|la|los|van|der|den|ten|ter|het|von"
_NAME = rf"{_CAPITALISED}(?: (?:(?:{_PARTICLES}) ){{0,2}}{_CAPITALISED}){{0,4}}"
_NAME_IN_ANY_CASE = rf"[^\W\d_]+(?: (?:(?:{_PARTICLES}) ){{0,2}}[^\W\d_]{{3,}})?"
_SURELY_A_NAME = (
    r"meu nome (?:completo )?[ée]h?|me chamo|mi nombre es|me llamo|my name is|my name's|ik heet"
    r"|(?:mijn|m'?n) naam is|(?:nome|nombre|naam|name)(?: completo)? ?:"
)
_MAYBE_A_NAME = (
    r"sou [oa]|aqui [ée] [oa]|soy|ik ben|this is|i am|i['’]m|(?:em|no) nome d[eoa]|a nombre de"
    r"|op naam van|in the name of|t\.a\.v\.|(?:sra?|srta|dra?|mrs?|ms|dhr|mevr|mw)\.?|senhora?"
    r"|señora?|dona|doña|meneer|mevrouw|(?:att|atenciosamente|abraços?|saludos|groet(?:en|jes)?"
    r"|mvg|regards|cheers)[.,]{0,2}|(?:minha|meu|mi|mijn|my) (?:espos[ao]|marido|mulher|mãe|pai"
    r"|filh[ao]|irmão?|madre|padre|hij[ao]|herman[ao]|vrouw|man|moeder|vader|zoon|dochter|wife"
    r"|husband|mother|father|son|daughter),?"
)
_ANNOUNCED = re.compile(
    rf"\b(?:(?i:{_SURELY_A_NAME})\s{{0,3}}\b({_NAME}|{_NAME_IN_ANY_CASE})"
    rf"|(?i:{_MAYBE_A_NAME})\s{{1,3}}({_NAME}))"
)
_NOT_A_NAME = {*_PARTICLES.split("|"), "and", "the", "mas", "pero", "maar", "but", "com", "con"}

_FLAT = (
    r"(?:[ ,-]{1,3}(?:apto?|apartamento|apt|bloco|bl|casa|sala|piso|depto|int|flat|unit|suite|bus)"
    r"\.? ?(?:\d{1,5}[a-z]?|[a-z])\b){0,3}"
)
_HOUSE = rf"(?:n[.º°o]{{0,2}} ?|n[úu]mero |#)?\d{{1,5}}[a-z]?\b{_FLAT}"
_STREET_FIRST = "rua|r\\.|avenida|av\\.?|avda\\.?|alameda|travessa|rodovia|estrada|praça|calle"
_STREET_FIRST += "|carrera|paseo|plaza|calzada"
_STREET_LAST = "street|st|road|rd|avenue|ave|lane|drive|boulevard|blvd|court"
_DUTCH_STREET = "straat|laan|weg|plein|gracht|kade|singel|dijk|dreef|steeg|hof"
_DATE = r"\d{1,4}[/.-]\d\d?[/.-]\d{2,4}|\d\d?(?: de)? [^\W\d]{3,10}(?: de)? \d{4}"
_ID_WORDS = "rg|dni|nie|nif|curp|rfc|ssn|cnh|passaporte|pasaporte|paspoort|passport"
_IS = r"(?: ?[:=] ?| (?:[ée]h?|es|is):? | )"

# In this order. With a group named `kept`, that part of the match stays.
_SHAPES = [
    (label, re.compile(pattern, re.IGNORECASE))
    for label, pattern in [
        ("link", r"\b(?:https?://|www\.)\S*[^\s.,;!?)]"),
        ("email", r"[\w.+'-]{1,64} ?(?:@|\(at\)|\[at\]| arroba ) ?[\w-]{1,63}(?:\.[\w-]{1,63})+"),
        ("handle", r"(?<![\w@])@[a-z][\w.]{2,30}"),
        ("key", r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"),
        ("iban", r"\b[a-z]{2}\d\d(?: ?[a-z]{4})?(?:[ .-]?\d){9,26}(?: ?[a-z] ?\d\b)?"),
        (
            "secret",
            r"(?P<kept>\b(?:senha|contrase[ñn]a|wachtwoord|password|pin|cv[vc]2?)"
            r"(?: ?[:=] ?| (?:[ée]h?|es|is):? (?=\S*\d)| (?=\S*\d)))\S+",
        ),
        (
            "date",
            r"(?P<kept>\b(?:nasc|naci|geboorte|geboren|born|birth|dob\b)[^\d\n]{0,20})"
            rf"(?:{_DATE})",
        ),
        ("id", rf"(?P<kept>\b(?:{_ID_WORDS}){_IS})(?=[a-z]{{0,4}}\d)[\w.-]{{5,20}}\w"),
        ("id", r"\b(?:[xyz]\d{7}[a-z]|\d{8}-?[a-z]|[a-z]{4}\d{6}[hm][a-z]{5}\w\d)\b"),
        ("cnpj", r"(?<!\d)\d\d\.\d{3}\.\d{3}/\d{4}-\d\d(?!\d)"),
        ("cpf", r"(?<!\d)\d{3}\.\d{3}\.\d{3}[-./]\d\d(?!\d)"),
        ("postcode", r"(?<![\w-])\d\d\.?\d{3}-\d{3}(?![\d-])"),
        ("postcode", r"(?P<kept>\b(?:cep|c\.?p\.?|zip(?: code)?|c[óo]digo postal):? ?)\d{4,8}\b"),
        ("postcode", r"(?-i:(?<![\w-])[1-9]\d{3} ?[A-Z]{2}\b|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b)"),
        ("location", r"-?\d{1,3}\.\d{4,}, ?-?\d{1,3}\.\d{4,}"),
        (
            "address",
            rf"\b(?:{_STREET_FIRST}) (?:\d\d? de )?(?:[^\W\d][\w'.]*[ ,-]{{1,3}}){{1,6}}?{_HOUSE}",
        ),
        ("address", rf"\b(?:{_STREET_FIRST}) (?:d[aeo]s? )?(?-i:{_NAME})"),
        ("address", rf"\b[^\W\d]{{3,30}}(?<!onder)(?:{_DUTCH_STREET}) {_HOUSE}"),
        (
            "address",
            rf"(?<![\w-])\d{{1,5}}[a-z]? (?:[^\W\d]+ ){{1,3}}(?:{_STREET_LAST})\b{_FLAT}",
        ),
        # In lower case, only its place tells 1017 gc from 1000 ml.
        ("postcode", r"(?P<kept>(?:\bpostcode(?::| is)?|\[address\],?) )\d{4} ?[a-z]{2}\b"),
    ]
]

_DIGITS = re.compile(r"\+?\(?\d(?:[ .()/–-]{0,3}\d)+")
_DATES_AND_AMOUNTS = re.compile(
    r"(?<![\d./-])(?:[0-3]?\d([/.-])[01]?\d\1(?:20)?[2-9]\d|20\d\d-[01]\d-[0-3]\d"
    r"|\d{1,4}\.\d\d)(?![./-]?\d)"
)
_FEWEST_DIGITS = 8
_KINDS = {"cpf": "cpf", "cnpj": "cnpj", "bsn": "bsn|burgerservice", "phone": "tel|fone|zap|whats"}


class Masker:
    """For one conversation. `identifiers` are strings to hide as they are, such as a user id."""

    def __init__(self, names: Iterable[str | None], identifiers: Iterable[str | None] = ()) -> None:
        self._name_words: set[str] = set()
        self._identifiers = [each for each in identifiers if each and len(each) > 3]
        for name in names:
            self._remember(name or "")

    def learn_from(self, text: str) -> None:
        """A name that one message announces is hidden in all of them."""
        for found in _ANNOUNCED.finditer(_normal(text)):
            self._remember(found[1] or found[2])

    def mask(self, text: str) -> str:
        self.learn_from(text)
        text = _normal(text)
        for label, shape in _SHAPES:
            text = shape.sub(rf"\g<kept>[{label}]" if shape.groupindex else f"[{label}]", text)
        text = _DIGITS.sub(_masked_number, text)
        for identifier in self._identifiers:
            text = re.sub(rf"(?<![\w-]){re.escape(identifier)}\b", "[id]", text, flags=re.I)
        text = re.sub(r"\[[a-z]+\]|[^\W\d_]+", self._masked_word, text)
        return re.sub(rf"\[name\](?:[ '’-](?:(?:{_PARTICLES}) )*\[name\])+", "[name]", text)

    def _remember(self, name: str) -> None:
        words = re.findall(r"[^\W\d_]+", fold(name))
        # A short word is more often `e` or `of` than a name, unless it opens one: Jo, Li.
        chosen = [word for place, word in enumerate(words) if len(word) > (2 if place else 1)]
        self._name_words |= set(chosen) - _NOT_A_NAME

    def _masked_word(self, word: re.Match[str]) -> str:
        return "[name]" if fold(word[0]) in self._name_words else word[0]


def _normal(text: str) -> str:
    """A copied number often comes with direction marks, odd spaces or odd hyphens."""
    text = re.sub("[\u2010-\u2012]", "-", unicodedata.normalize("NFC", text))
    visible = "".join(c for c in text if unicodedata.category(c) != "Cf")
    return re.sub(r"[^\S\n]+", " ", visible)


def _masked_number(number: re.Match[str]) -> str:
    """Any long number goes, valid or mistyped. Its label is a best guess."""
    count = sum(map(str.isdigit, _DATES_AND_AMOUNTS.sub("", number[0])))
    if count < _FEWEST_DIGITS:
        return number[0]
    before = number.string[max(number.start() - 24, 0) : number.start()].lower()
    for kind, words in _KINDS.items():
        if re.search(rf"\b(?:{words})[^\d\[]*$", before):
            return f"[{kind}]"
    if number[0][0] in "+(" or re.fullmatch(
        r"06[ -]?(?: ?\d){8}|(?:\d\d )?\d{4,5}-\d{4}", number[0]
    ):
        return "[phone]"
    return "[card]" if 15 <= count <= 19 else "[number]"
