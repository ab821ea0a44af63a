"""Links, e-mail addresses, phone numbers and codes: what must be copied exactly."""

import re
from decimal import Decimal
from urllib.parse import unquote

from balie_kit.checking.figures.scanner import Fact, Scanner

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@([\w-]+(?:\.[\w-]+)+)")
_TAIL = r"[^\s\0<>\"'()\[\]|“”«»]"
_LINK = re.compile(
    rf"https?://{_TAIL}+"
    # Chat apps turn a bare name into a link too.
    rf"|(?<![\w.-])(?:[\w-]+\.)+(?:(?<=[\w-]{{2}}\.)|(?=[a-z]+/))[a-z]{{2,}}\b(?:[/?]{_TAIL}*)?"
)
_HOST_AND_PATH = re.compile(r"(?i:https?://)?(?i:www\.)?([^/?#]*)([^#]*)")
_DIGIT_STRING = re.compile(
    r"(?<![\w.,$€£+-])(?<![$€£] )(?:\+ ?)?(?:\(\+?\d{1,4}\) ?|0\d{1,3} - )?"
    r"\d+(?:(?:[ ./-]| ?\(\d{1,4}\) ?)\d+)*(?![\w%]|,\d)"
)
_AN_ORDINARY_NUMBER = re.compile(
    r"[1-9]\d{0,2}(?:\.\d{3})+(?:[ /-]\d{1,3}(?:\.\d{3})+)?|\d+\.\d+(?:[ /-]\d+(?:\.\d+)?)*"
    r"|[12]\d{3}[ /-][12]\d{3}|[1-9]\d*00[ /-]\d+00|[1-9]\d{0,2}(?: \d{3})* 000|\d\d?(?:-\d\d?)+"
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){2,7}(?: \d{1,3})?\b")
_VERSION = re.compile(r"(?<![\w.])v?(\d+(?:\.\d+){2,})(?!\w|\.\d)")
_TOKEN = re.compile(r"(?<![a-z\d])(?=[a-z_-]*\d)[a-z\d]+(?:[_-][a-z\d]+)*")
# "220V", "12x", "30-day", "9h-18h", "10x15cm", "EUR10", "day-30": figures with their units.
_MEASUREMENT = re.compile(
    r"(?:(?:eur|usd|brl|gbp)\d+|\d{1,5}[a-z]{0,7}(?:[x-]\d{1,5}[a-z]{0,7})*|\d+)(?:-[a-z]+)*"
)
_UNIT_IN_CAPITALS = re.compile(
    r"(?<![A-Z])(EUR|USD|BRL|GBP|KWH|MAH|BTUS?|RPM|DPI|FPS|[KMG](HZ|BPS)|MIN|HRS|HORAS|DIAS|DAYS?"
    r"|[CM]MX)(?![A-Z])"
)
_NAMED_CODE = re.compile(
    r"\b(?:(?i:cup[oó][mn]|coupon|voucher)(?: [a-z]+){0,6} (?:é|is|es)"
    r"|(?i:cup[oó][mn]|coupon|voucher|c[oó]digo|\w*code|id|localizador|reference|reserva\w*)"
    r"(?: [a-zé]+){0,3}):? [\"“']?"
    r"(?!(?:APENAS|SOMENTE|NUNCA|SOLO|ONLY|ONCE|NEVER|ALLEEN|NIET)\b)([A-Z]{4,})\b"
)
_CAPITALS = re.compile(r"\b[A-Z]{4,}\b")
_WORD_AND_NUMBER = re.compile(r"\b([a-z]+) #?(\d+)\b")
_MIN_PHONE_DIGITS = 8
_MAX_DIGITS = 40


def read_addresses(scanner: Scanner) -> None:
    if "@" in scanner.rest:
        for found in list(_EMAIL.finditer(scanner.rest)):
            scanner.add("e-mail address", found.span(), [("email", found[0])], [("link", found[1])])
    for found in list(_LINK.finditer(scanner.rest)):
        link = scanner.original[slice(*found.span())].rstrip(".,;:!?")
        host, path = _HOST_AND_PATH.findall(link)[0]
        if not path and host.rpartition(".")[2].istitle() and "//" not in link:
            continue  # a missing space between two sentences
        page = host.lower() + unquote(path).rstrip("/")
        also: list[Fact] = [("link", host.lower()), ("link", page.partition("?")[0].rstrip("/"))]
        also += [("code", part) for part in re.findall(r"[a-z\d]{6,}", path.lower())]
        also += [fact for digits in re.findall(r"\d{8,15}", path) for fact in _phone(digits)]
        scanner.add("link", (found.start(), found.start() + len(link)), [("link", page)], also)


def read_digit_strings(scanner: Scanner) -> None:
    """Bank, phone, tax and postal numbers, whose punctuation means nothing."""
    for found in list(_IBAN.finditer(scanner.original)):
        scanner.add("number", found.span(), [("code", found[0].replace(" ", "").lower())])
    for found in list(_DIGIT_STRING.finditer(scanner.rest)):
        digits = re.sub(r"\D", "", found[0].replace("(0)", ""))
        if _MIN_PHONE_DIGITS <= len(digits) <= _MAX_DIGITS:
            if _AN_ORDINARY_NUMBER.fullmatch(found[0]):
                scanner.note("number", found.span(), (), _phone(digits))
                continue
            national = digits.lstrip("0")
            means: set[Fact] = {("code", digits), ("phone ending", national)}
            if found[0].startswith(("+", "(+", "00")):
                means |= {("phone", national[code:]) for code in (1, 2, 3)}
            # It may also be a row of separate numbers.
            parts = {("number", Decimal(part)) for part in re.findall(r"\d+", found[0])}
            means.add(("number", Decimal(digits)))
            scanner.add("number", found.span(), means, _phone(digits) | parts)
    for found in list(_VERSION.finditer(scanner.rest)):
        if not re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", found[1]):
            parts_of = found[1].split(".")
            shorter = [("code", ".".join(parts_of[:n])) for n in range(3, len(parts_of))]
            major = [("number", Decimal(".".join(parts_of[:n]))) for n in (1, 2)]
            scanner.add("code", found.span(), [("code", found[1])], [*shorter, *major])


def read_codes(scanner: Scanner) -> None:
    named = {found.span(1) for found in _NAMED_CODE.finditer(scanner.original)}
    for found in _CAPITALS.finditer(scanner.original):
        code = [("code", found[0].lower())]
        scanner.note("code", found.span(), code if found.span() in named else (), code)
    if not scanner.has_digits:
        return
    for found in _WORD_AND_NUMBER.finditer(scanner.rest):  # "ord 1042" is ORD-1042
        scanner.note("code", found.span(), (), [("code", found[1] + found[2])])
    for found in list(_TOKEN.finditer(scanner.rest)):
        compact: Fact = ("code", re.sub(r"[_-]", "", found[0]))
        if _MEASUREMENT.fullmatch(found[0]) and not _is_code(
            scanner.original[slice(*found.span())]
        ):
            scanner.note("code", found.span(), (), [] if found[0].isdigit() else [compact])
            continue
        also: list[Fact] = [("code", part) for part in re.split(r"[_-]", found[0])]
        also += [("code", digits) for digits in re.findall(r"\d+", found[0])]
        also += [("in code", Decimal(digits)) for digits in re.findall(r"\d+", found[0])]
        scanner.add("code", found.span(), [compact], also)


def _is_code(token: str) -> bool:
    """In capitals, "25OFF" and "59XX6W" are codes, while "220V" and "10X15CM" are not."""
    unexplained = re.sub(_UNIT_IN_CAPITALS, "", token)
    return token.isupper() and bool(re.search(r"[A-Z]{3}|[A-Z]{2}\d", unexplained))


def _phone(digits: str) -> set[Fact]:
    """A number may be repeated without its country or area code."""
    national = digits.lstrip("0")
    endings = {national[start:] for start in range(max(1, len(national) - _MIN_PHONE_DIGITS + 1))}
    return {("code", digits), ("phone", national), *(("phone ending", end) for end in endings)}
