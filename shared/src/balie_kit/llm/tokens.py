"""A high estimate of a prompt's size, to reserve budget before the provider has counted it."""

import base64
import json
import re
import string
import zlib
from collections.abc import Iterable

from balie_kit.llm.port import Block, ModelRequest, blocks_of

IMAGE_TOKENS = 5000  # providers scale larger images down
PDF_PAGE_TOKENS = 5000  # a page is read both as text and as a picture

_LETTERS = (string.ascii_letters + " ").encode()
_LETTERS_PER_TOKEN = 2.4
_FRAMING_TOKENS = 12
# Providers add instructions of their own on tools and on citing.
_TOOL_PREAMBLE_TOKENS = 600
_PASSAGE_TOKENS = 150

_PAGE = re.compile(rb"/Type\s*/Page\b")
_OBJECT_STREAM = re.compile(rb"/ObjStm.{0,300}?stream\r?\n", re.DOTALL)
_MAX_OBJECT_STREAMS = 50
_BYTES_PER_UNREAD_PAGE = 20_000


def estimate_input_tokens(request: ModelRequest) -> int:
    tokens = estimate_text_tokens(request.system) + _blocks(request.cached_blocks)
    if request.tools:
        tools = [(tool.name, tool.description, tool.input_schema) for tool in request.tools]
        tokens += _TOOL_PREAMBLE_TOKENS + _json(tools)
    return tokens + sum(_blocks(blocks_of(message["content"])) for message in request.messages)


def estimate_text_tokens(text: str) -> int:
    """Digits, punctuation, accents and emoji can take a token a byte; letters come in runs."""
    data = text.encode(errors="replace")
    others = len(data.translate(None, _LETTERS))
    return others + int((len(data) - others) / _LETTERS_PER_TOKEN) + 1


def _blocks(blocks: Iterable[Block]) -> int:
    return sum(_FRAMING_TOKENS + estimate_block_tokens(block) for block in blocks)


def estimate_block_tokens(block: Block) -> int:
    match block:
        case {"type": "text", "text": text}:
            return estimate_text_tokens(text)
        case {"type": "image"}:
            return IMAGE_TOKENS
        case {"type": "document", "source": {"type": "base64", "data": data}}:
            return PDF_PAGE_TOKENS * _pages(base64.b64decode(data))
        case {"type": "tool_result"}:
            return 2 * _FRAMING_TOKENS + _blocks(blocks_of(block.get("content", ())))
        case {"type": "search_result", "source": source, "title": title, "content": content}:
            return _PASSAGE_TOKENS + estimate_text_tokens(source + title) + _blocks(content)
    return _json(block)


def _json(value: object) -> int:
    return estimate_text_tokens(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def _pages(pdf: bytes) -> int:
    """Counts page objects without parsing: the file comes from a stranger."""
    pages = len(_PAGE.findall(pdf))
    for stream in list(_OBJECT_STREAM.finditer(pdf))[:_MAX_OBJECT_STREAMS]:
        packed = pdf[stream.end() : stream.end() + 2**18]
        try:
            pages += len(_PAGE.findall(zlib.decompressobj().decompress(packed, 2**20)))
        except zlib.error:
            continue
    return pages or 1 + len(pdf) // _BYTES_PER_UNREAD_PAGE
