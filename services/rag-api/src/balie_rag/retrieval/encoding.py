"""Computes what is stored beside a chunk."""

import asyncio
import re

import numpy as np

from balie_rag.inference.models import Models
from balie_rag.retrieval.ports import Encoding
from balie_rag.retrieval.spans import Span, Tables, Words
from balie_rag.retrieval.terms import TERMS_VERSION, count_terms

_WINDOWS_VERSION = 2  # raise it when the same chunk would give other windows or vectors
_WINDOW_TOKENS = 80
_HEADING_WORDS = 40
_HEADING_LINES = re.compile(r"(?:\s*+(?:#{1,6}[ \t].{1,300}|.{1,300}\n(?:={3,}|-{3,})[ \r]*)\n)++")


class Encoder:
    def __init__(self, models: Models) -> None:
        self._models = models
        self.dimensions = models.dimensions
        self.fingerprint = f"{models.embedder.fingerprint}-w{_WINDOWS_VERSION}-t{TERMS_VERSION}"

    async def encode(self, title: str, section: str | None, text: str) -> Encoding:
        """Each window is embedded once, under its heading; the chunk's vector is their mean."""
        windows, tokens, terms = await asyncio.to_thread(self._analyse, title, section, text)
        texts = [passage(title, section, text, window) for window in windows]
        window_vectors = await self._models.embed_passages(texts)
        vector = window_vectors.mean(axis=0)
        return Encoding(vector / np.linalg.norm(vector), windows, window_vectors, terms, tokens)

    def _analyse(
        self, title: str, section: str | None, text: str
    ) -> tuple[list[Span], int, dict[int, int]]:
        start = _body_start(text, title, section)
        words = Words(text[start:], self._models.count_tokens)
        windows = [(start + a, start + b) for a, b in words.split(_WINDOW_TOKENS, fill=0.5)]
        terms = count_terms(f"{title} {section or ''} {text[start:]}")
        return windows or [(0, len(text))], self._models.count_tokens(text), terms


def passage(title: str, section: str | None, text: str, span: Span) -> str:
    """A stretch of a chunk as the models read it: under its heading, and a row under its header."""
    header = Tables(text).header_above(span[0]).partition("\n")[0]
    return f"{heading(title, section)} {header} {text[span[0] : span[1]]}"


def heading(title: str, section: str | None) -> str:
    """The title and the innermost heading, as sentences."""
    parts = dict.fromkeys([title, (section or "").rpartition(" > ")[2]])
    short = (" ".join(part.split()[:_HEADING_WORDS])[:400] for part in parts)
    return " ".join(part if part[-1] in ".?!:" else f"{part}." for part in short if part)


def _body_start(text: str, title: str, section: str | None) -> int:
    """Past the opening headings, as far as the title and the section repeat them."""
    match = _HEADING_LINES.match(text)
    if not match or not text[match.end() :].strip():
        return 0
    known = count_terms(f"{title} {section or ''}").keys()
    return match.end() if count_terms(match[0]).keys() <= known else 0
