"""A cell's value under its Excel number format: 123 under `00000` is 00123."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

from balie_kit.language import bare_words

_TOKEN = re.compile(r'"[^"]*"|\[[^]]*\]|[\\_*].|General|.', re.IGNORECASE)
_DATE_TOKEN = re.compile(r"~|AM/PM|y+|m+|d+|h+|s+", re.IGNORECASE)
_DIGITS = ("0", "#", "?")
# Brazil, Portugal, the Netherlands, Flanders and Spain, by their Windows locale numbers.
_COMMA_FORMAT = re.compile(r"R\\?\$|-0?(416|816|413|813|C0A|40A)\]|-(pt|nl)-", re.IGNORECASE)
_COMMA_WORDS = re.compile(
    r"\b(pergunta|resposta|preco|produto|nao|voce|prazo|frete|vraag|antwoord|prijs|het|een|voor"
    r"|pregunta|respuesta|precio|producto|envio)\b"
)
_POINT_WORDS = re.compile(r"\b(question|answer|price|the|and|you|with|shipping)\b")


def decimal_mark(formats: Iterable[str], text: str) -> str | None:
    """A workbook does not store its separators, so they follow its currency or language."""
    if any(_COMMA_FORMAT.search(code) for code in formats):
        return ","
    if any(re.search(r"£|\[\$\$|(?<!\[)\$", code) for code in formats):
        return "."
    words = bare_words(text)
    lead = len(_COMMA_WORDS.findall(words)) - len(_POINT_WORDS.findall(words))
    return None if lead == 0 else "," if lead > 0 else "."


def shown(value: object, code: str, mark: str | None) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}" if isinstance(value, float) else value), code, mark)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if "s" in code else "")
    if isinstance(value, time):
        value = datetime.combine(date.min, value)
    return _moment(value, code) if isinstance(value, datetime) else str(value)


def _literal(token: str) -> str:
    if token.startswith("["):  # a colour, a condition, or a currency such as [$R$-416]
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    if len(token) == 2 and token[0] in "_*":  # padding
        return " "
    return token.strip('"').removeprefix("\\")


def _number(value: Decimal, code: str, mark: str | None) -> str:
    plain = f"{value:f}".replace(".", mark or ".")
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    # The sections are for positive, negative and zero; the second writes its own sign.
    index = 1 if value < 0 else 2 if value == 0 else 0
    tokens = sections[index] if index < len(sections) else sections[0]
    sign = "-" if value < 0 and len(sections) == 1 else ""
    places = [i for i, token in enumerate(tokens) if token in _DIGITS]
    if "@" in tokens or re.search(r"\[[<>=]|[0#][eE][+-]|\?/", code):
        return plain  # text, conditional, scientific or a fraction
    if not places:
        general = plain.removeprefix("-")
        text = "".join(general if t.lower() == "general" else _literal(t) for t in tokens)
        return sign + text.strip()
    first, last = places[0] - (tokens[: places[0]][-1:] == ["."]), places[-1]
    after = tokens[last + 1 :]
    value = abs(value) * 100 ** tokens.count("%")
    while after[:1] == [","]:  # shown in thousands
        value, after = value / 1000, after[1:]
    digits = _digits(value, tokens[first : last + 1], mark)
    text = "".join([*map(_literal, tokens[:first]), digits, *map(_literal, after)])
    return sign + " ".join(text.split())


def _digits(value: Decimal, pattern: list[str], mark: str | None) -> str:
    point = pattern.index(".") if "." in pattern else len(pattern)
    whole, decimals = pattern[:point], [token for token in pattern[point:] if token in _DIGITS]
    rounded = value.quantize(Decimal(10) ** -len(decimals), context=Context(400, ROUND_HALF_UP))
    integer, _, fraction = f"{rounded:f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    integer = integer.lstrip("0").zfill(whole.count("0"))
    if "," in whole:
        # With the mark unknown, 1,299 could be taken for a little over one.
        thousands = {",": ".", ".": ",", None: ""}[mark]
        integer = re.sub(r"(?<=\d)(?=(\d{3})+$)", thousands, integer)
    else:  # a mask such as 00000-000 fills from the right
        left = list(integer)
        filled = [
            _literal(token) if token not in _DIGITS else left.pop() if left else ""
            for token in reversed(whole)
        ]
        integer = "".join([*left, *reversed(filled)])
    return f"{integer}{mark or '.'}{fraction}" if fraction else integer


def _moment(value: datetime, code: str) -> str:
    tokens = _TOKEN.findall(code.partition(";")[0])
    literals = iter([_literal(token) for token in tokens if len(token) > 1])
    pattern = "".join("~" if len(token) > 1 else token for token in tokens)
    # Excel shows its two built-in dates, and names of months and days, in the reader's locale.
    if code in ("mm-dd-yy", "m/d/yy h:mm") or re.search("mmm|ddd|^~$", pattern, re.IGNORECASE):
        return value.strftime("%Y-%m-%d %H:%M" if "h" in pattern.lower() else "%Y-%m-%d")
    hour = (value.hour % 12 or 12) if "AM/PM" in pattern.upper() else value.hour

    def fill(found: re.Match[str]) -> str:
        token = found[0].lower()
        if token == "~":
            return next(literals, "")
        if token == "am/pm":
            return "AM" if value.hour < 12 else "PM"
        if token[0] == "y":
            return str(value.year) if len(token) > 2 else f"{value.year % 100:02}"
        before, after = pattern[: found.start()].lower(), pattern[found.end() :].lower()
        is_minute = re.search(r"h\W*$", before) or re.match(r"\W*s", after)
        m = value.minute if is_minute else value.month
        number = {"d": value.day, "h": hour, "s": value.second, "m": m}[token[0]]
        return str(number).zfill(len(token))

    return _DATE_TOKEN.sub(fill, pattern).strip()
