"""Markdown as WhatsApp shows it, and cutting a long text into parts."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_MARKS = {"strong": "*", "em": "_", "s": "~"}
# Where to cut, best first: between paragraphs, lines, sentences, words.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\n", r"\n", r"(?<=[.!?]) ", r" ")]


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # In a chat, an indented line is not code, and `[1]: ...` is meant to be read.
    return parser.disable(["code", "reference"])


def from_markdown(markdown: str) -> str:
    return _blocks(SyntaxTreeNode(_parser().parse(markdown)), "\n\n").strip() or markdown.strip()


def length(text: str) -> int:
    """Meta does not say what a character is, so an emoji counts as two, as in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


def split(text: str, limit: int) -> list[str]:
    parts = []
    text = text.strip()
    while length(text) > limit:
        fits = text.encode("utf-16-le")[: limit * 2].decode("utf-16-le", errors="ignore")
        cuts = ([m.start() for m in each.finditer(fits, len(fits) // 2)] for each in _BREAKS)
        cut = next((found[-1] for found in cuts if found), len(fits))
        parts.append(text[:cut].rstrip())
        text = text[cut:].lstrip()
    return [*parts, text] if text else parts


def _blocks(parent: SyntaxTreeNode, separator: str) -> str:
    return separator.join(filter(None, (_block(node) for node in parent.children)))


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "heading":
            return _marked("*", _inline(node, within={"strong"}))
        case "bullet_list" | "ordered_list":
            return "\n".join(_list_item(item) for item in node.children)
        case "blockquote":
            return "\n".join(f"> {line}" for line in _blocks(node, "\n").splitlines())
        case "fence":
            return f"```{node.content.rstrip()}```"
        case "table":
            return _table(node)
    return _inline(node, within=set())


def _list_item(item: SyntaxTreeNode) -> str:
    bullet = f"{item.info}. " if item.info else "- "
    return bullet + _blocks(item, "\n").replace("\n", "\n   ")


def _table(table: SyntaxTreeNode) -> str:
    """A phone has no room for columns, so each row becomes a line that names its cells."""
    rows = [row for section in table.children for row in section.children]
    names, *body = [[_inline(cell, within=set()) for cell in row.children] for row in rows]
    lines = [
        "; ".join(f"{n}: {cell}" if n else cell for n, cell in zip(names, row, strict=True) if cell)
        for row in body
    ]
    return "\n".join(f"- {line}" for line in lines) or "; ".join(names)


def _inline(node: SyntaxTreeNode, within: set[str]) -> str:
    match node.type:
        case "text":
            return node.content
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return f"`{node.content}`"
    text = "".join(_inline(child, within | {node.type}) for child in node.children)
    if node.type in ("link", "image"):
        url = str(node.attrs.get("href") or node.attrs.get("src") or "")
        address = _parser().normalizeLinkText(url).replace(" ", "%20")
        address = address.removeprefix("mailto:").removeprefix("tel:")
        if not url.startswith(("https://", "http://", "mailto:", "tel:")) or text == address:
            return text
        return f"{text} ({address})" if text else address
    if node.type in _MARKS and _is_inside_a_word(node):
        return node.markup + text + node.markup  # as in 2*3*4, or in a URL
    return _marked(_MARKS[node.type], text) if node.type in _MARKS.keys() - within else text


def _is_inside_a_word(node: SyntaxTreeNode) -> bool:
    before = node.previous_sibling
    return bool(before and before.type == "text" and re.search(r"[\w/=]$", before.content[-1:]))


def _marked(mark: str, text: str) -> str:
    """WhatsApp's marks do not reach across lines."""
    return "\n".join(f"{mark}{line}{mark}" if line else "" for line in text.split("\n"))
