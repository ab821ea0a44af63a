"""What a web page says by its looks: struck-out prices, raised cents, ticks and tabs.

Each is turned into plain elements or text, before menus and hidden parts are taken out.
"""

import re
from contextlib import suppress

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement
from soupsieve import SelectorSyntaxError

from balie_rag.ingestion.readers.markup import CROSS, CURRENCY, PRICE, TICK

HEADINGS = "h1, h2, h3, h4, h5, h6"
FOR_SCREEN_READERS = {"sr-only", "visually-hidden", "screen-reader-text", "a-offscreen"}
TAB_LABEL = "data-tab-label"

_STRIKING = re.compile(r"text-decoration(-line)?\s*:[^;]*line-through")
_RAISING = re.compile(r"vertical-align\s*:\s*super")
_STRIKING_CLASS = re.compile(r"(text-decoration-|text-)?(line-through|strike-?(through|out)?)")
_OLD = r"(old|was|list|compare([-_]?at)?|previous|original|de|antigo|anterior|oude?|van|riscado)"
_COST = r"(price|preco|precio|prijs|valor)"
_OLD_PRICE_CLASS = re.compile(rf"(^|[-_])({_OLD}[-_]*{_COST}|{_COST}[-_]*{_OLD})(value)?($|[-_])")
_CENTS_CLASS = re.compile(r"(^|[-_])(cents?|centavos|centimos|fraction(al-part)?|decimals?)$")
_ENDS_IN_PRICE = re.compile(rf"{CURRENCY}\s*\d[\d.,]*$")
_STARTS_LINE = re.compile(
    "p|div|br|hr|h[1-6]|li|[oud]l|d[dt]|t[dhr]|table|caption|section|article|aside|header|footer"
    r"|main|nav|form|option|figure|figcaption|blockquote|pre|details|summary|body|\[document]"
)
_ICON_CLASS = re.compile(r"icon|material-symbols|^(fa[srl]?|bi|mdi|ti|ph|lucide)($|-)")
_TICKS = {"check", "checkmark", "tick", "done", "yes", "ok"}
_CROSSES = {"times", "xmark", "x", "cross", "close", "clear", "cancel", "remove", "ban", "no"}
_PANELS = "[role=tabpanel], .tab-pane, .tab-panel, .tabcontent, [class*=tab-content]"


def attribute(tag: Tag | None, name: str) -> str:
    value = tag.get(name) if tag else None
    return (" ".join(value) if isinstance(value, list) else value or "").strip()


def names_of(tag: Tag) -> list[str]:
    return f"{attribute(tag, 'class')} {attribute(tag, 'id')}".lower().split()


def in_heading(tag: PageElement) -> bool:
    return tag.find_parent(HEADINGS.split(", ")) is not None


def style_rules(page: BeautifulSoup) -> list[tuple[str, str]]:
    """The selectors and declarations of the page's own styles that hold on every screen."""
    css = " ".join(" ".join(style.get_text().split()) for style in page.select("style"))
    css = re.sub(r"/\*.*?\*/|@[^{};]*\{(?:[^{}]*\{[^{}]*\})*\s*\}", "", css)
    rules = (rule.partition("{") for rule in css.split("}"))
    return [(selectors.strip(), body) for selectors, _, body in rules]


def spell_out_looks(page: BeautifulSoup) -> None:
    rules = style_rules(page)
    styled = page.select("[class], [style]")
    for tag in [*_styled(page, rules, _STRIKING), *filter(_is_named_as_struck, styled)]:
        _wrap_text(page, tag, "del")
    for tag in _styled(page, rules, _RAISING):
        _wrap_text(page, tag, "sup")
    _part_digits_from_prices(page)
    for holder in page.select("td, th, li"):
        _spell_out_icons(holder)
    _label_tabs(page)


def _styled(page: BeautifulSoup, rules: list[tuple[str, str]], look: re.Pattern[str]) -> list[Tag]:
    tags = [tag for tag in page.select("[style]") if look.search(attribute(tag, "style").lower())]
    for selectors, body in rules:
        for selector in selectors.split(",") if look.search(body) else ():
            with suppress(SelectorSyntaxError, NotImplementedError):  # such as ::after
                tags += page.select(selector)
    return tags


def _wrap_text(page: BeautifulSoup, tag: Tag, name: str) -> None:
    """Text by text, so that a row or a list keeps its structure."""
    for text in tag.find_all(string=True):
        if text.strip() and not text.find_parent(name):
            text.wrap(page.new_tag(name))


def _is_named_as_struck(tag: Tag) -> bool:
    """Linked style sheets are not loaded, so a class's name has to tell."""
    classes = attribute(tag, "class").lower().split()
    if any(map(_STRIKING_CLASS.fullmatch, classes)):
        return True
    if not any(map(_OLD_PRICE_CLASS.search, classes)):
        return False
    # Alone, a list price is today's. Beside a lower one, it is not.
    own = _prices(tag)
    nearby = next((found for p in list(tag.parents)[:3] if len(found := _prices(p)) > 1), set())
    return len(own) == 1 and any(other < min(own) for other in nearby)


def _prices(tag: Tag) -> set[int]:
    """Without their cents."""
    found = PRICE.findall(tag.get_text(" "))
    return {int(re.sub(r"[.,]\d\d?(?!\d)|\D", "", price)[:18]) for price in found}


def _part_digits_from_prices(page: BeautifulSoup) -> None:
    """Digits that look unlike the price before them are its cents, or else another number."""
    line, last = "", None  # the end of the text so far, and its last piece that is not blank
    for node in list(page.descendants):
        if isinstance(node, Tag):
            line += " " * bool(_STARTS_LINE.fullmatch(node.name))
        elif type(node) is NavigableString:  # and so no comment or script
            if last and last.parent and re.match(r"\s*\d", node) and line.rstrip()[-1].isdigit():
                touches = node[0].isdigit() and _block_of(node) is _block_of(last)
                _part(page, last, node, bool(touches and _ENDS_IN_PRICE.search(line)))
            line = re.sub(r"\s+", " ", line + node[-60:])[-60:]
            last = node if node.strip() else last


def _part(
    page: BeautifulSoup, number: NavigableString, text: NavigableString, touches_price: bool
) -> None:
    own, other = _looks(text), _looks(number)
    stands_out = touches_price and own != other
    is_named = any(_CENTS_CLASS.search(name) for look in own - other for name in look.split())
    could_be_cents = re.fullmatch(r"\d\d", text.strip()) and not re.search(r"[.,]\d\d\s*$", number)
    # A link of its own is a footnote, and struck-out digits are another price.
    is_apart = any(look.split()[0] in ("a", "del") for look in own - other)
    if could_be_cents and (is_named or stands_out) and not is_apart:
        number.insert_after(page.new_tag("sup", string=text.strip()))
        text.replace_with(" " * text[-1].isspace())
    elif stands_out and not text.find_parent("sup"):
        text.insert_before(" ")


def _block_of(text: NavigableString) -> Tag:
    return next(tag for tag in text.parents if _STARTS_LINE.fullmatch(tag.name))


def _looks(text: NavigableString) -> set[str]:
    """A bare span has none, so a number that an editor has split stays whole."""
    tags = (
        f"{tag.name} {attribute(tag, 'style')} {attribute(tag, 'class')}" for tag in text.parents
    )
    return {" ".join(tag.lower().split()) for tag in tags} - {"span"}


def _spell_out_icons(holder: Tag) -> None:
    """In a table or a list of features, an icon is the answer. Elsewhere it is decoration."""
    if holder.find(["td", "li"]):
        return
    unseen = [tag for tag in holder.find_all() if FOR_SCREEN_READERS & set(names_of(tag))]
    icons = [tag for tag in holder.find_all() if _is_icon(tag)]
    aside = sum(len(tag.get_text(strip=True)) for tag in [*unseen, *icons])
    is_bare = holder.name != "li" and len(holder.get_text(strip=True)) <= aside
    if is_bare and unseen:
        holder.string = " ".join(tag.get_text() for tag in unseen)
        return
    for icon in icons:
        if icon.find_parent(["a", "button"]) or holder not in icon.parents:
            continue
        title = icon.find("title")
        labels = [attribute(icon, name) for name in ("aria-label", "alt", "title")]
        label = next(filter(None, labels), title.get_text() if title else "")
        if said := (label or _sign(icon)) if is_bare else _sign(icon):
            icon.replace_with(f" {said} ")
            holder.smooth()


def _is_icon(tag: Tag) -> bool:
    if tag.name in ("svg", "img") or attribute(tag, "type") == "checkbox":
        return True
    if tag.name not in ("i", "span") or tag.find(["svg", "img", "i"]):
        return False
    text = tag.get_text(strip=True)
    is_named = any(map(_ICON_CLASS.search, names_of(tag))) or attribute(tag, "role") == "img"
    return not text or (is_named and re.fullmatch("[a-z_]+", text) is not None)  # a ligature


def _sign(icon: Tag) -> str:
    if icon.name == "input":
        return TICK if icon.has_attr("checked") else CROSS
    use = icon.find("use")
    hints = [attribute(icon, name) for name in ("class", "data-icon")] + [icon.get_text()]
    files = attribute(icon, "src"), attribute(use, "href"), attribute(use, "xlink:href")
    hints += [file.rpartition("/")[2] for file in files if not file.startswith("data:")]
    if icon.name == "span" and not any(map(_ICON_CLASS.search, names_of(icon))):
        words = set(names_of(icon))  # `clear` and `no-gutters` are about layout
        return TICK if words & _TICKS else CROSS if words & {"cross", "no"} else ""
    # In utility classes such as `translate-x-2` and `no-repeat`, these are not the icon's name.
    named = re.sub(r"\b(x|no)-(?!circle|lg|mark|square)|\dx\d", "", " ".join(hints).lower())
    words = set(re.findall("[a-z]+", named))
    return TICK if words & _TICKS else CROSS if words & _CROSSES else ""


def _label_tabs(page: BeautifulSoup) -> None:
    """Each panel gets its tab's text as a heading, for the tabs themselves are a menu."""
    panels = [panel for panel in page.select(_PANELS) if not _only_holds_panels(panel)]
    if not panels:
        return
    controls: dict[str, Tag] = {}
    for tag in page.select("[role=tab], [class*=tab] a, [class*=tab] button, [data-tab]"):
        for name in ("aria-controls", "data-target", "data-bs-target", "data-tab", "href"):
            controls.setdefault(attribute(tag, name).removeprefix("#"), tag)
    controls.pop("", None)
    tabs = [(panel, _tab_of(page, panel, controls)) for panel in panels]
    for panel, tab in tabs:
        if tab and (label := " ".join(tab.get_text().split())) and not in_heading(tab):
            heading = page.new_tag("div", attrs={TAB_LABEL: ""}, string=label)
            panel.insert(0, heading)
            panel["role"] = "tabpanel"
            tab.extract()


def _only_holds_panels(panel: Tag) -> bool:
    return attribute(panel, "role") != "tabpanel" and panel.select_one(_PANELS) is not None


def _tab_of(page: BeautifulSoup, panel: Tag, controls: dict[str, Tag]) -> Tag | None:
    if name := attribute(panel, "aria-labelledby"):
        tab = page.find(id=name.split()[0])
    else:
        tab = controls.get(attribute(panel, "id"))
    before = panel.find_previous_sibling()
    if tab is None and before is not None and before.name == "label":
        tab = before
    if tab is None and panel.parent:  # no ids, so the nth tab opens the nth panel
        alike = panel.parent.select(f":scope > :is({_PANELS})")
        strip = alike[0].find_previous(class_=re.compile("tab"), name=["div", "ul", "nav"])
        strip = alike[0].find_previous(role="tablist") or strip
        tabs = strip.select("[role=tab], button, a") if strip else []
        if len(tabs) == len(alike):
            tab = next(tab for tab, other in zip(tabs, alike, strict=True) if other is panel)
    is_label = tab is not None and not re.fullmatch("h[1-6]", tab.name)
    return tab if is_label and tab and tab not in panel.parents and len(tab.text) < 150 else None
