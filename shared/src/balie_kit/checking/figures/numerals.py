"""The value of a number, in digits or in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

_TENS, _HUNDREDS = range(20, 100, 10), range(100, 1000, 100)


def _table(*rows: tuple[range, str]) -> dict[str, int]:
    return {
        spelling: value
        for values, words in rows
        for value, word in zip(values, words.split(), strict=True)
        for spelling in word.split("/")
    }


def _dutch() -> dict[str, int]:
    words = _table(
        (range(10), "nul een twee drie vier vijf zes zeven acht negen"),
        (range(10, 16), "tien elf twaalf dertien veertien vijftien"),
        (range(16, 20), "zestien zeventien achttien negentien"),
        (_TENS, "twintig dertig veertig vijftig zestig zeventig tachtig negentig"),
    )
    ones = [word for word, value in words.items() if 0 < value < 10]
    tens = [word for word, value in words.items() if value >= 20]
    return words | {f"{one}en{ten}": words[one] + words[ten] for one in ones for ten in tens}


_CARDINALS = {
    "pt": _table(
        (range(10), "zero um/uma dois/duas tres quatro cinco seis sete oito nove"),
        (range(10, 17), "dez onze doze treze catorze/quatorze quinze dezesseis/dezasseis"),
        (range(17, 20), "dezessete/dezassete dezoito dezenove/dezanove"),
        (_TENS, "vinte trinta quarenta cinquenta sessenta setenta oitenta noventa"),
        (_HUNDREDS[:5], "cem/cento duzentos trezentos quatrocentos quinhentos"),
        (_HUNDREDS[5:], "seiscentos setecentos oitocentos novecentos"),
    ),
    "es": _table(
        (range(10), "cero un/uno/una dos tres cuatro cinco seis siete ocho nueve"),
        (range(10, 18), "diez once doce trece catorce quince dieciseis diecisiete"),
        (range(18, 23), "dieciocho diecinueve veinte veintiun/veintiuno/veintiuna veintidos"),
        (range(23, 28), "veintitres veinticuatro veinticinco veintiseis veintisiete"),
        (range(28, 30), "veintiocho veintinueve"),
        (_TENS[1:], "treinta cuarenta cincuenta sesenta setenta ochenta noventa"),
        (_HUNDREDS[:5], "cien/ciento doscientos trescientos cuatrocientos quinientos"),
        (_HUNDREDS[5:], "seiscientos setecientos ochocientos novecientos"),
    ),
    "en": _table(
        (range(10), "zero one/a/an two three four five six seven eight nine"),
        (range(10, 17), "ten eleven twelve thirteen fourteen fifteen sixteen"),
        (range(17, 20), "seventeen eighteen nineteen"),
        (_TENS, "twenty thirty forty fifty sixty seventy eighty ninety"),
    ),
    "nl": _dutch(),
}
_ORDINALS = {
    "pt": "primeir_ segund_ terceir_ quart_ quint_ sext_ setim_ oitav_ non_ decim_",
    "es": "primer/primer_ segund_ tercer/tercer_ cuart_ quint_ sext_ septim_ octav_ noven_ decim_",
    "en": "first/once second/twice third fourth fifth sixth seventh eighth ninth tenth",
    "nl": "eerste tweede derde vierde vijfde zesde zevende achtste negende tiende",
}
_SCALES = {
    **dict.fromkeys(("hundred", "honderd"), 100),
    **dict.fromkeys(("mil", "thousand", "duizend"), 1000),
    **dict.fromkeys(("milhao", "milhoes", "millon", "millones", "million", "miljoen"), 10**6),
    **dict.fromkeys(("bilhao", "bilhoes", "billion", "miljard"), 10**9),
}
_HALVES = {
    **dict.fromkeys(("meia", "meio", "media", "medio", "half", "halve"), Decimal("0.5")),
    **dict.fromkeys(("anderhalf", "anderhalve"), Decimal("1.5")),
}
_TOKEN = re.compile(
    r"(?P<digits>\d{1,3}(?: \d{3})+(?:,\d\d?)?(?![.,]?\d)|\d+(?:[.,]\d+)*)|(?P<word>[a-z]+)"
)
_NEXT_WORD = re.compile(r"[ -](?:(?:e|y|and|en) )?([a-z]+)")
_SCALE_AFTER = re.compile(rf" ?({'|'.join(_SCALES)})\b")
_THOUSANDS = re.compile(r"k\b")
_AND_A_HALF = re.compile(r" (?:e mei[oa]|y medi[oa]|and a half)\b")
_DUTCH_PARTS = re.compile(r"(honderd|duizend)(?:en)?")


@dataclass(frozen=True)
class Numeral:
    start: int
    end: int
    # Two when a separator can be read either way.
    values: frozenset[Decimal]
    spelt: bool
    ordinal: bool = False


def _vocabulary(lang: str) -> dict[str, int]:
    words = _CARDINALS[lang]
    feminine = {w[:-2] + "as": value for w, value in words.items() if w.endswith("ntos")}
    return words | feminine | _SCALES


def _ordinals(lang: str) -> dict[str, int]:
    table = _table((range(1, 11), _ORDINALS[lang]))
    return {word.replace("_", ending): value for word, value in table.items() for ending in "oa"}


_WORDS: dict[str | None, dict[str, int]] = {lang: _vocabulary(lang) for lang in _CARDINALS}
_WORDS[None] = {word: value for words in _WORDS.values() for word, value in words.items()}
_RANKS: dict[str | None, dict[str, int]] = {lang: _ordinals(lang) for lang in _ORDINALS}


def find_numerals(text: str, lang: str | None) -> Iterator[Numeral]:
    """`text` is lower case and without accents."""
    words, ranks, end = _WORDS[lang], _RANKS.get(lang, {}), 0
    for token in _TOKEN.finditer(text):
        if token.start() < end:
            continue
        word = token["word"]
        if word is None:
            values, end = digit_values(token["digits"], lang), token.end()
            while scale := _SCALE_AFTER.match(text, end):
                values, end = {value * _SCALES[scale[1]] for value in values}, scale.end()
            if _THOUSANDS.match(text, end) and text[: token.start()].rstrip()[-1:] in tuple("$€£"):
                values, end = {value * 1000 for value in values}, end + 1
            yield Numeral(token.start(), end, frozenset(values), spelt=False)
        elif word in _HALVES:
            end = token.end() + (3 if text.startswith(" an ", token.end()) else 0)
            end += 2 if text.startswith(" a ", end) else 0
            yield Numeral(token.start(), end, frozenset({_HALVES[word]}), spelt=True)
        elif word in ranks:
            yield Numeral(*token.span(), frozenset({Decimal(ranks[word])}), True, ordinal=True)
        elif word in words or "honderd" in word or "duizend" in word:
            value, end = _spelt(text, token, words)
            if value is not None:
                yield Numeral(token.start(), end, frozenset({value}), spelt=True)


def and_a_half(text: str, position: int) -> int | None:
    """Where "and a half" ends, if it stands at `position`."""
    found = _AND_A_HALF.match(text, position)
    return found.end() if found else None


def digit_values(digits: str, lang: str | None) -> set[Decimal]:
    """Only one separator before exactly three digits needs the language: 1.299 or 1,299."""
    groups = re.split(r"[., ]", digits)
    separators = re.findall(r"[., ]", digits)
    whole = Decimal("".join(groups))
    if not separators:
        return {whole}
    fraction = Decimal("".join(groups[:-1]) + "." + groups[-1])
    if len(groups[-1]) != 3 or len(set(separators)) > 1 or len(groups[0]) > 3 or not int(groups[0]):
        return {fraction}
    if len(separators) > 1 or separators == [" "]:
        return {whole}
    # Spain and Mexico differ on the comma.
    if lang is None or (lang, separators) == ("es", [","]):
        return {whole, fraction}
    return {whole if (separators == [","]) == (lang == "en") else fraction}


def _spelt(text: str, first: re.Match[str], words: dict[str, int]) -> tuple[Decimal | None, int]:
    """Reads on while each word fits the place left open: "vinte e um", but not "dois e três"."""
    total, group, room = 0, 0, 10**12
    word, word_end, end = first[0], first.end(), first.start()
    while True:
        parts = [part for part in _DUTCH_PARTS.split(word) if part]
        if not all(part in words for part in parts) or (word in ("a", "an") and room < 10**12):
            break
        if parts[0] not in _SCALES and words[parts[0]] >= room:
            break
        for part in parts:
            value = words[part]
            if part not in _SCALES:
                group += value
                room = 100 if value >= 100 else 10 if value in _TENS else 0
            elif value == 100:
                group, room = (group or 1) * 100, 100
            elif total < value:
                total, group, room = ((total + group) or 1) * value, 0, value
            else:
                total, group, room = total + (group or 1) * value, 0, value
        end = word_end
        following = _NEXT_WORD.match(text, end)
        if not following or end - first.start() > 150:
            break
        word, word_end = following[1], following.end()
    if end == first.start():
        return None, end
    if half_end := and_a_half(text, end):
        return total + group + Decimal("0.5"), half_end
    return Decimal(total + group), end
