"""Tells a web page's content from its menus, banners and hidden text."""

import re
from copy import copy

from bs4 import BeautifulSoup, Tag
from bs4.element import PageElement

from balie_rag.ingestion.readers.markup import CROSS, PRICE, TICK
from balie_rag.ingestion.readers.page_marks import (
    FOR_SCREEN_READERS,
    HEADINGS,
    TAB_LABEL,
    attribute,
    in_heading,
    names_of,
    spell_out_looks,
    style_rules,
)

_NEVER_TEXT = (
    "title, xml, script, style, noscript, template, svg, canvas, iframe, object, embed, video,"
    "audio, select, input, textarea, nav, dialog, a.headerlink, [role=navigation], [role=banner],"
    "[role=contentinfo], [role=search], [role=menu], [role=menubar], [role=dialog],"
    "[role=alertdialog]"
)
_MAIN = "main, [role=main]"
_CONSENT = re.compile(
    r"(cookie|consent|gdpr|lgpd)s?[-_]?"
    r"(banner|bar|notice|consent|popup|modal|dialog|melding|wall|law|warning|message|aviso)"
    r"|(aviso|banner|barra)[-_]?(de[-_])?cookie|onetrust|cookiebot|^cc-window$|^cmplz|^cky-"
)
_MENUS = re.compile(
    r"((site|page|main|top|global|primary|mobile)[-_]?)?"
    r"(nav|navbar|navigation|menu|sidebar|breadcrumbs?|pagination|topbar|skip-link)"
    r"|(social|share)([-_]\w+)?"
)
_EDGES = re.compile(r"((site|page|main|global)[-_]?)?(header|footer|masthead)|rodape|cabecalho")
_FOLDING = re.compile(r"accord|acord|faq|collaps|answer|resposta|respuesta|antwoord|tab-?pane")
_QUESTION = re.compile(
    r"question|pergunta|pregunta|vraag|(faq|accordion|toggle|spoiler)\S*(title|header|toggle)"
)
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(display:none|visibility:hidden|(opacity|font-size):0(\.0+)?[a-z%]*(;|!|$)"
    r"|(left|top|text-indent):-\d{4})"
)
_HIDING_CLASSES = {"hidden", "hide", "d-none", "is-hidden", "invisible", *FOR_SCREEN_READERS}
_SHOWN_WHEN_WIDE = re.compile(r"\b(d-(sm|md|lg|xl)-|(sm|md|lg|xl):)(block|flex|inline|grid|table)")


def content_of(page: BeautifulSoup) -> Tag:
    """Strips the page in place, and returns the element that holds what is left."""
    hiding = _hidden_by_stylesheet(page)
    spell_out_looks(page)
    _remove(page.select(_NEVER_TEXT))
    opened = _opened_by_controls(page)
    # A browser also shows what follows </body>, and what the parser leaves in an unclosed <head>.
    for frame in page.find_all(["html", "head", "body"]):
        frame.name, frame.attrs = "div", {}
    _remove([tag for tag in page.find_all() if _is_hidden(tag, hiding, opened)])
    mains = [main for main in page.select(_MAIN) if main.get_text(strip=True)]
    content = mains[0] if len(mains) == 1 else page
    _remove([tag for tag in content.find_all() if _is_furniture(tag)])
    _mark_questions(content)
    _mark_tabs(content)
    _remove([button for button in content.select("button") if not _labels_content(button)])
    _flatten_layout_tables(content)
    return content


def _remove(tags: list[Tag]) -> None:
    for tag in tags:
        tag.extract()


def _hidden_by_stylesheet(page: BeautifulSoup) -> set[str]:
    """Selectors of one class or id that the page's own styles hide on every screen."""
    rules = [(names.replace(" ", ""), body.replace(" ", "")) for names, body in style_rules(page)]
    hidden = {s for names, body in rules if _HIDING_STYLE.search(body) for s in names.split(",")}
    # Another rule may show it again, as `.reveal.visible` does once it scrolls into view.
    shown = {
        name
        for names, body in rules
        if re.search(r"display:(?!none)|opacity:1|visibility:visible|animation", body)
        for name in re.findall(r"[.#][\w-]+", names)
    }
    return hidden - shown


def _opened_by_controls(page: BeautifulSoup) -> set[str]:
    ids = set()
    for tag in page.select("[aria-controls], [data-target], [data-bs-target], a[href^='#']"):
        for name in ("aria-controls", "data-target", "data-bs-target", "href"):
            ids.update(attribute(tag, name).replace("#", " ").split())
    return ids


def _is_hidden(tag: Tag, hiding: set[str], opened: set[str]) -> bool:
    if not tag.attrs:
        return False
    classes = attribute(tag, "class")
    selectors = {f"#{attribute(tag, 'id')}", *(f".{name}" for name in classes.split())}
    hidden = (
        tag.has_attr("hidden")
        or (attribute(tag, "aria-hidden") == "true" and not _is_only_for_the_eye(tag))
        or _HIDING_STYLE.search("".join(attribute(tag, "style").lower().split()))
        or (_HIDING_CLASSES & set(classes.split()) and not _SHOWN_WHEN_WIDE.search(classes))
        or selectors & hiding
    )
    return bool(hidden) and not _unfolds(tag, opened)


def _is_only_for_the_eye(tag: Tag) -> bool:
    """Shops hide a styled price from screen readers. On a drawer or a dialog, it means closed."""
    text = " ".join(tag.get_text().split())
    if len(text) > 80 or tag.select_one(f"a, button, {HEADINGS}"):
        return False
    is_figure = re.search(rf"\d|[{TICK}{CROSS}✔✘✕✅❌]|^(R?\$|[€£,.])$", text)
    return bool(PRICE.search(text) or (is_figure and tag.name not in ("div", "section", "li")))


def _unfolds(tag: Tag, opened: set[str]) -> bool:
    """Whether a click shows it, as it does the answer in an accordion."""
    if attribute(tag, "id") in opened or attribute(tag, "role") in ("tabpanel", "region"):
        return True
    if attribute(tag, "hidden") == "until-found" or _FOLDING.search(" ".join(names_of(tag))):
        return True
    control = tag.find_previous_sibling()
    if control is None or tag.name == "span":
        return False
    if control.name == "dt" or _QUESTION.search(" ".join(names_of(control))):
        return True
    if control.has_attr("aria-expanded") or control.select_one(":scope > [aria-expanded]"):
        return True
    clickable = control.name == "button" or control.has_attr("onclick")
    in_accordion = tag.parent and _FOLDING.search(" ".join(names_of(tag.parent)))
    is_title = control.name in HEADINGS.split(", ") or control.select_one(HEADINGS)
    rolled_up = re.search(r"height:\s*0", attribute(tag, "style"))
    if _asks(control):
        return bool(clickable or in_accordion or is_title or tag.find_next_sibling() is None)
    return bool((clickable and in_accordion) or (is_title and (in_accordion or rolled_up)))


def _asks(tag: Tag) -> bool:
    """A plus or an arrow may follow the question."""
    text = tag.get_text().strip()
    return len(text) < 250 and re.search(r"\?\W*$", text) is not None


def _is_furniture(tag: Tag) -> bool:
    names = names_of(tag)
    if tag.name in ("header", "footer") or any(map(_EDGES.fullmatch, names)):
        # An article's own header holds its title, and its footer may hold conditions.
        verdict = not tag.find_parent(["article", "main", "section", "table", "details"])
        verdict = verdict and not any(_FOLDING.search(" ".join(names_of(p))) for p in tag.parents)
    elif tag.name == "aside" or any(map(_MENUS.fullmatch, names)):
        verdict = _is_mostly_links(tag)  # a restaurant's `menu` is content
    elif any(map(_CONSENT.search, names)):
        verdict = True
    elif {"cookie", "cookies", "consent"} & set(names):
        verdict = bool(tag.find("button"))
    else:
        return False
    heading = tag.find("h1")
    return verdict and not (tag.select_one(_MAIN) or (heading and not heading.find("a")))


def _is_mostly_links(tag: Tag) -> bool:
    linked = sum(len(link.get_text(strip=True)) for link in tag.select("a"))
    return linked >= len(tag.get_text(strip=True)) / 2


def _mark_questions(content: Tag) -> None:
    """An accordion's questions become headings, so each answer is a section."""
    level = 1
    for tag in content.find_all():
        if re.fullmatch("h[1-6]", tag.name):
            level = int(tag.name[1])
        elif _is_question(tag) and not (tag.select_one(HEADINGS) or in_heading(tag)):
            tag.name = f"h{min(level + 1, 6)}"


def _mark_tabs(content: Tag) -> None:
    """A tab's label becomes a heading, above those in its panel and not over what follows."""
    headings = HEADINGS.split(", ")
    for label in content.select(f"[{TAB_LABEL}]"):
        panel = label.parent
        assert panel is not None
        earlier = label.find_all_previous(headings)
        above = next((h for h in earlier if _panel_of(h) is _panel_of(panel)), None)
        level = int(above.name[1]) + 1 if above else 2
        inner = panel.select(HEADINGS)
        shift = max([0, *(level + 1 - int(heading.name[1]) for heading in inner)])
        for heading in inner:
            heading.name = f"h{min(int(heading.name[1]) + shift, 6)}"
        label.name = f"h{min(level, 6)}"
        after = panel.find_all(string=True)[-1].find_next(string=re.compile(r"\S"))
        if above and after and _panel_of(after) is _panel_of(panel) and not in_heading(after):
            panel.insert_after(copy(above))


def _panel_of(element: PageElement) -> Tag | None:
    return element.find_parent(role="tabpanel")


def _is_question(tag: Tag) -> bool:
    if tag.name == "summary":
        return True
    if tag.name in ("dt", "button") or tag.has_attr("onclick"):
        return _asks(tag) or (tag.has_attr("aria-expanded") and len(tag.get_text().split()) > 1)
    named = _QUESTION.search(" ".join(names_of(tag)))
    return bool(named and not tag.find(["p", "div", "li"]) and len(tag.get_text()) < 250)


def _labels_content(button: Tag) -> bool:
    return bool(button.select_one(HEADINGS)) or in_heading(button)


def _flatten_layout_tables(content: Tag) -> None:
    for table in content.select("table"):
        holds_page = table.select_one("table, td h1, td h2")
        if holds_page or attribute(table, "role") == "presentation" or len(table.select("tr")) < 2:
            for tag in table.select("thead, tbody, tfoot, tr, td, th"):
                if tag.find_parent("table") is table:
                    tag.name = "div"
            table.name = "div"
