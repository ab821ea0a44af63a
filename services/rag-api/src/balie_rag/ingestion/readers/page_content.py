"""Tells a web page's content from its menus, banners and hidden text."""

import re

from bs4 import BeautifulSoup, Tag

_NEVER_TEXT = (
    "head, script, style, noscript, template, svg, canvas, iframe, object, embed, video, audio,"
    "select, input, textarea, nav, dialog, [role=navigation], [role=banner], [role=contentinfo],"
    "[role=search], [role=menu], [role=menubar], [role=dialog], [role=alertdialog], a.headerlink"
)
_MAIN = "main, [role=main]"
_HEADINGS = "h1, h2, h3, h4, h5, h6"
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
_QUESTION = re.compile(r"question|pergunta|pregunta|vraag|(faq|accordion)\S*(title|header|toggle)")
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(display:none|visibility:hidden|(opacity|font-size):0(\.0+)?[a-z%]*(;|!|$)"
    r"|(left|top|text-indent):-\d{4})"
)
_HIDING_CLASSES = {"hidden", "hide", "d-none", "is-hidden", "invisible"}
_HIDING_CLASSES |= {"sr-only", "visually-hidden", "screen-reader-text"}
_SHOWN_WHEN_WIDE = re.compile(r"\b(d-(sm|md|lg|xl)-|(sm|md|lg|xl):)(block|flex|inline|grid|table)")


def attribute(tag: Tag | None, name: str) -> str:
    value = tag.get(name) if tag else None
    return (" ".join(value) if isinstance(value, list) else value or "").strip()


def content_of(page: BeautifulSoup) -> Tag:
    """Strips the page in place, and returns the element that holds what is left."""
    hiding = _hidden_by_stylesheet(page)
    _remove(page.select(_NEVER_TEXT))
    opened = _opened_by_controls(page)
    body = page.body or page
    _remove([tag for tag in body.find_all() if _is_hidden(tag, hiding, opened)])
    mains = [main for main in body.select(_MAIN) if main.get_text(strip=True)]
    content = mains[0] if len(mains) == 1 else body
    _remove([tag for tag in content.find_all() if _is_furniture(tag)])
    _mark_questions(content)
    _remove([button for button in content.select("button") if not _labels_content(button)])
    _flatten_layout_tables(content)
    return content


def _remove(tags: list[Tag]) -> None:
    for tag in tags:
        tag.extract()


def _names(tag: Tag) -> list[str]:
    return f"{attribute(tag, 'class')} {attribute(tag, 'id')}".lower().split()


def _hidden_by_stylesheet(page: BeautifulSoup) -> set[str]:
    """Selectors of one class or id that the page's own styles hide on every screen."""
    css = "".join(re.sub(r"\s+", "", style.get_text()) for style in page.select("style"))
    css = re.sub(r"/\*.*?\*/|@[^{};]*\{(?:[^{}]*\{[^{}]*\})*\}", "", css)
    rules = [rule.partition("{") for rule in css.split("}")]
    hidden = {s for names, _, body in rules if _HIDING_STYLE.search(body) for s in names.split(",")}
    # Another rule may show it again, as `.reveal.visible` does once it scrolls into view.
    shown = {
        name
        for names, _, body in rules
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
        or attribute(tag, "aria-hidden") == "true"
        or _HIDING_STYLE.search("".join(attribute(tag, "style").lower().split()))
        or (_HIDING_CLASSES & set(classes.split()) and not _SHOWN_WHEN_WIDE.search(classes))
        or selectors & hiding
    )
    return bool(hidden) and not _unfolds(tag, opened)


def _unfolds(tag: Tag, opened: set[str]) -> bool:
    """Whether a click shows it, as it does the answer in an accordion."""
    if attribute(tag, "id") in opened or attribute(tag, "role") in ("tabpanel", "region"):
        return True
    if attribute(tag, "hidden") == "until-found" or _FOLDING.search(" ".join(_names(tag))):
        return True
    control = tag.find_previous_sibling()
    if control is None or tag.name == "span":
        return False
    if control.name == "dt" or _QUESTION.search(" ".join(_names(control))):
        return True
    if control.has_attr("aria-expanded") or control.select_one(":scope > [aria-expanded]"):
        return True
    clickable = control.name == "button" or control.has_attr("onclick")
    in_accordion = tag.parent and _FOLDING.search(" ".join(_names(tag.parent)))
    asks = control.get_text().strip(" \n+").endswith("?")
    return bool((asks and (clickable or in_accordion)) or (clickable and in_accordion))


def _is_furniture(tag: Tag) -> bool:
    names = _names(tag)
    if tag.name in ("header", "footer") or any(map(_EDGES.fullmatch, names)):
        # An article's own header holds its title, and its footer may hold conditions.
        verdict = not tag.find_parent(["article", "main", "section", "table", "details"])
        verdict = verdict and not any(_FOLDING.search(" ".join(_names(p))) for p in tag.parents)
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
        elif _is_question(tag) and not (tag.select_one(_HEADINGS) or _in_heading(tag)):
            tag.name = f"h{min(level + 1, 6)}"


def _in_heading(tag: Tag) -> bool:
    return tag.find_parent(_HEADINGS.split(", ")) is not None


def _is_question(tag: Tag) -> bool:
    if tag.name == "summary":
        return True
    if tag.name in ("dt", "button") or tag.has_attr("onclick"):
        asks = tag.get_text().strip(" \n+").endswith("?")
        return asks or (tag.has_attr("aria-expanded") and len(tag.get_text().split()) > 1)
    named = _QUESTION.search(" ".join(_names(tag)))
    return bool(named and not tag.find(["p", "div", "li"]) and len(tag.get_text()) < 250)


def _labels_content(button: Tag) -> bool:
    return bool(button.select_one(_HEADINGS)) or _in_heading(button)


def _flatten_layout_tables(content: Tag) -> None:
    for table in content.select("table"):
        holds_page = table.select_one("table, td h1, td h2")
        if holds_page or attribute(table, "role") == "presentation" or len(table.select("tr")) < 2:
            for tag in table.select("thead, tbody, tfoot, tr, td, th"):
                if tag.find_parent("table") is table:
                    tag.name = "div"
            table.name = "div"
