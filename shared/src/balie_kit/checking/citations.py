"""Passages as a model can cite them, and its citations traced back to them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from balie_contracts.rag import Passage
from balie_kit.llm.port import Block


@dataclass(frozen=True)
class Draft:
    text: str
    cited: list[Passage]
    problems: list[str]
    # The text in pieces, each with what it cites.
    parts: list[tuple[str, list[Passage]]] = field(default_factory=list)


def passage_block(passage: Passage) -> Block:
    return {
        "type": "search_result",
        "source": source_of(passage),
        "title": heading(passage),
        "content": [{"type": "text", "text": _text(passage)}],
        "citations": {"enabled": True},
    }


def heading(passage: Passage) -> str:
    parts = dict.fromkeys(filter(None, (passage.title.strip(), passage.section)))
    return " › ".join(parts) or passage.document_id


def read_draft(content: list[Block], supplied: Sequence[Passage]) -> Draft:
    """`supplied` is every passage in the request, in order, since citations count through all."""
    blocks = [block for block in content if block["type"] == "text"]
    cited: list[Passage] = []
    problems = []
    parts: list[tuple[str, list[Passage]]] = []
    for block in blocks:
        parts.append((block["text"], []))
        for citation in block.get("citations") or ():
            if citation.get("type") != "search_result_location":
                continue  # of a file that the customer attached, which is no source of ours
            passage = _find(citation, supplied)
            if passage is None:
                problems = ["A citation matches no supplied passage. Cite only those passages."]
                continue
            parts[-1][1].append(passage)
            if not any(same_passage(passage, earlier) for earlier in cited):
                cited.append(passage)
    return Draft("".join(block["text"] for block in blocks).strip(), cited, problems, parts)


def _find(citation: Block, supplied: Sequence[Passage]) -> Passage | None:
    index = citation.get("search_result_index")
    if not isinstance(index, int) or not 0 <= index < len(supplied):
        return None
    passage = supplied[index]
    quoted = "".join(str(citation.get("cited_text") or "").split())
    is_quoted = quoted in "".join(_text(passage).split())
    return passage if is_quoted and citation.get("source") == source_of(passage) else None


def same_passage(one: Passage, other: Passage) -> bool:
    """Two searches can find one passage, with different scores."""
    return (one.document_id, one.text) == (other.document_id, other.text)


def source_of(passage: Passage) -> str:
    return passage.url or passage.document_id


def _text(passage: Passage) -> str:
    return passage.text if passage.text.strip() else heading(passage)
