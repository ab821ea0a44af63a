"""What Markdown says to someone who sees it rendered: no comments, no struck-out prices.

Each reader only marks what is struck out or raised. What follows from that is decided here, once.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from balie_rag.ingestion.document import Part

CODE = r"(?P<code>^[ \t]*(?P<fence>```|~~~).*?(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]+`)"
CURRENCY = r"(?:R\$|US\$|[$€£]|\b(?:BRL|EUR|USD|GBP|MXN|ARS)\b)"
PRICE = re.compile(
    rf"{CURRENCY}\s*\d[\d.,]*|(?<![\d.,])\d[\d.,]{{0,20}}\s*(?:{CURRENCY}|reais|euros?\b)"
)
TICK, CROSS = "✓", "✗"

_FLAGS = re.DOTALL | re.MULTILINE | re.IGNORECASE
# One that opens a line and is never closed hides the rest, as it does when rendered.
_COMMENT = re.compile(
    rf"{CODE}|^[ \t]*<!--.*?(?:-->|\Z)|<!--(?:(?!<!--).)*?-->"
    r"|^\[(?://|comment|_)\]: *(?:#|<>)[^\n]*",
    _FLAGS,
)
_IN_PARAGRAPH = r"(?:(?!\n\n|~~).)+?"
_STRUCK = re.compile(
    rf"{CODE}|~~(?=[^\s~]){_IN_PARAGRAPH}(?<=[^\s~])~~"
    r"|<(?P<tag>del|s|strike|span(?=[^<>]*line-through))(?: [^<>]*)?>"
    r"(?:(?!<(?P=tag)[ >]).)*?</(?P=tag)>"
    rf"|~{CURRENCY} ?[\d.,]+~"  # as WhatsApp writes it
    r"|(?:[^\n]\u0336)+",  # letters with a stroke each, from social media
    _FLAGS,
)
_GAP = "\ue000"  # stands where struck text was, until its line is tidied
# "De R$ 249 por R$ 179" must not leave a "De" that would seem to be about the new price.
_GAPS = re.compile(
    r"(?:\b(?:de|antes|era|van|was|from):? *)?"
    rf"(?:(?:R\$|[$€£]) *(?={_GAP}(?! *\d)))?"  # its currency, unless the new price shares it
    rf"(?P<emphasis>\*{{0,2}}){_GAP}(?: *{_GAP})*(?P=emphasis) ?",
    re.IGNORECASE,
)
_STRUCK_NAME = re.compile(r"^\|[ |]*(?:~~[^|~]+~~ *)+\|[^\n]*\n?(?!\|? *:?-{3})(?<=\n)", re.M)
_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISE, _LOWER = str.maketrans("0123456789", _DIGITS), str.maketrans(_DIGITS, "0123456789")
_RAISED = re.compile(
    rf"{CODE}|(?P<currency>{CURRENCY}[ *]*)?(?<![\d.,])(?P<number>\d[\d.,]{{0,20}})(?P<bold>\**) ?"
    rf"(?:(?P<unicode>[.,]?[{_DIGITS}]+)|<sup>(?P<tag>[.,]?\d+)</sup>|\^(?P<caret>\d+)\^?)"
    rf"(?P<after>(?=\** ?(?:{CURRENCY}|reais|euro)))?",
    _FLAGS,
)
_MAY_BE_RAISED = re.compile(rf"[{_DIGITS}^<](?<=[\d.,* ].)(?:(?<!<)|sup>)", re.IGNORECASE)
# In these fonts a letter draws a tick or a cross. Some programs store it 0xF000 higher.
_SYMBOL_FONTS = {
    "wingdings": {"ü": TICK, "þ": TICK, "û": CROSS, "ý": CROSS},
    "wingdings2": {"P": TICK, "R": TICK, "O": CROSS, "Q": CROSS},
    "webdings": {"a": TICK, "r": CROSS},
}


def as_rendered(text: str) -> str:
    """Applying it twice changes nothing more."""
    if "<!--" in text or "]:" in text:
        text = _COMMENT.sub(lambda found: found["code"] or "", text)
    if any(sign in text for sign in ("~", "</", "\u0336")):
        text = _without_struck(text)
    return _RAISED.sub(_number_with_raised, text) if _MAY_BE_RAISED.search(text) else text


def rendered_parts(parts: Iterable[Part]) -> Iterator[Part]:
    for part in parts:
        section = part.section and as_rendered(part.section).strip()
        if section or not part.section:  # an answer goes with its struck-out question
            yield replace(part, text=as_rendered(part.text), section=section)


def without_opening_comments(text: str) -> str:
    """Front matter under a comment is still front matter, and may hold a mark for staff."""
    return re.sub(r"\A(?:<!--.*?-->\s*)++", "", text, flags=re.DOTALL)


def struck(text: str) -> str:
    """Marks text as struck out."""
    words = " ".join(text.replace("~", "").split())[:1000]
    before, after = " " * text[:1].isspace(), " " * text[-1:].isspace()
    return f"{before}~~{words.replace('|', ' ').replace('`', '')}~~{after}" if words else text


def raised(text: str) -> str:
    """Marks digits as raised. Words, such as the `st` of `1st`, stay as they are."""
    return text.translate(_RAISE) if re.fullmatch(r"[\d\s.,]+", text) else text


def in_font(text: str, font: str | None) -> str:
    """The ticks and crosses that a symbol font draws for this text."""
    name = re.sub(r"\A\w{6}\+|regular|[\s'\"-]", "", (font or "").lower())
    if not (symbols := _SYMBOL_FONTS.get(name)):
        return text
    return "".join(symbols.get(chr(ord(letter) % 0xF000), letter) for letter in text)


def _without_struck(text: str) -> str:
    def row(found: re.Match[str]) -> str:
        """A row whose name is struck out is withdrawn as a whole."""
        name = found[0].lstrip("| ").partition("|")[0]
        return found[0] if PRICE.search(name) or not any(map(str.isalpha, name)) else ""

    marked = _STRUCK.sub(
        lambda found: found["code"] or _GAP, _STRUCK_NAME.sub(row, f"{text}\n")[:-1]
    )
    lines = []
    for line in marked.split("\n"):
        if _GAP not in line:
            lines.append(line)
        elif any(map(str.isalnum, rest := _GAPS.sub(_keep_apart, line))):
            lines.append(rest.rstrip())
    return "\n".join(lines)


def _keep_apart(gap: re.Match[str]) -> str:
    """What stood on either side must not fuse, and an emptied cell keeps its padding."""
    start, end = gap.span()
    before, after = gap.string[max(start - 2, 0) : start], gap.string[end : end + 1]
    fuses = before[-1:].strip() and (after.isalnum() or after == "|")
    return " " if fuses or (before, after) == ("| ", "|") else ""


def _number_with_raised(found: re.Match[str]) -> str:
    """Two raised digits after a whole price are its cents. Others must not join the number."""
    if found["code"]:
        return found[0]
    currency, number, bold = found["currency"] or "", found["number"], found["bold"]
    small = (found["unicode"] or found["tag"] or found["caret"]).translate(_LOWER)
    is_price = bool(currency) or found["after"] is not None
    whole = re.fullmatch(r"\d+(?:([.,])\d{3})*([.,]?)", number)
    written = small[0] if small[0] in ".," else whole[2] if whole and is_price else ""
    digits = small.lstrip(".,")
    if whole and len(digits) == 2 and (is_price or written):
        usual = "," if re.match(r"R\$|€|BRL|EUR|ARS|$", currency) else "."
        mark = written or {".": ",", ",": ".", None: usual}[whole[1]]
        return f"{currency}{number.rstrip('.,')}{mark}{digits}{bold}"
    if is_price:
        return f"{currency}{number}{bold} ({digits.translate(_RAISE)})"
    # Unicode's own raised digits would become ordinary ones wherever text is folded.
    return found[0] if found["caret"] else f"{number}{bold}^{digits}"
