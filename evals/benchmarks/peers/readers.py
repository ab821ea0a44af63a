"""Balie's PDF table finder and web page stripper beside maintained libraries. See docs/files.md.

uv pip install pdfplumber trafilatura readability-lxml
python -m benchmarks.peers.readers [FOLDER OF A DOCUMENTATION SITE]
"""

import io
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import anydoc
import pdfplumber  # type: ignore[import-not-found]
import readability  # type: ignore[import-not-found]
import trafilatura  # type: ignore[import-not-found]
from bs4 import BeautifulSoup
from pdf_oxide import PdfDocument

from balie_rag.ingestion.readers.formats import read
from balie_rag.ingestion.readers.limits import Limits
from balie_rag.ingestion.readers.source import Source

Rows = list[list[str]]

_BORDERS = {"ruled": "border: 1px solid", "underlined": "border-bottom: 1px solid", "bare": ""}
_WORDS = "entrega em todo o país com rastreio seguro e troca grátis na primeira compra da loja"
_PROSE = (
    "<p>A loja torra cada lote na semana do envio, e embala os grãos com válvula, para que cheguem"
    " frescos. Quem prefere pode pedir o café moído, na medida do seu método de preparo.</p>"
)
# Markup, what a reader must keep of it, and what it must not.
_SHOP_PAGES = [
    ("<details><summary>Tem Pix?</summary>Aceitamos Pix.</details>", "Aceitamos Pix", "\0"),
    ("<h2>Tem Pix?</h2><div style='display:none'>Aceitamos Pix.</div>", "Aceitamos Pix", "\0"),
    ("<button aria-controls=a>Pix?</button><p id=a hidden>Aceitamos Pix.</p>", "Aceitamos", "\0"),
    ("<p><del>R$ 89,00</del> R$ 64,50</p>", "64,50", "89,00"),
    ("<p><i style='text-decoration:line-through'>R$ 89,00</i> R$ 64,50</p>", "64,50", "89,00"),
    ("<p>Por <ins aria-hidden=true>R$ 64,50</ins></p>", "64,50", "\0"),
    ("<p>Por R$ 64<sup>50</sup></p>", "64", "6450"),
    (
        "<table><tr><th>Item<th>Ouro<tr><td>Seguro<td><svg aria-label=Sim></svg></table>",
        "Sim",
        "\0",
    ),
    ("<table><tr><th>UF<th>Frete<tr><td>PR<td rowspan=2>9<tr><td>SC</table>", "SC 9", "\0"),
    ("<a role=tab id=t>Sul</a><div role=tabpanel aria-labelledby=t>2 dias</div>", "Sul 2", "\0"),
    ("<ul><li><a href=/a>Formulário de troca</a></ul>", "Formulário", "\0"),
    ("<p hidden>Cupom vencido</p>", "torra", "vencido"),
    ("<div id=cookie-banner><p>Usamos cookies neste site.</p></div>", "torra", "cookies"),
    ("<aside>Não trocamos café moído.</aside>", "Não trocamos", "\0"),
]


def _balie(name: str, data: bytes) -> str:
    return "\n".join(part.text for part in read(Source(name, data, Limits()))[0].parts)


def _rows_in(markdown: str) -> Rows:
    lines = (line.replace("**", "") for line in markdown.splitlines() if line.startswith("|"))
    return [line.strip()[1:-1].replace("<br>", " ").split("|") for line in lines]


def _plumbed(strategy: str) -> Callable[[bytes], Rows]:
    def rows(data: bytes) -> Rows:
        settings = {"horizontal_strategy": strategy, "vertical_strategy": strategy}
        with pdfplumber.open(io.BytesIO(data)) as pdf:
            tables = [table for page in pdf.pages for table in page.extract_tables(settings)]
        return [[cell or "" for cell in row] for table in tables for row in table]

    return rows


_PDF_READERS: dict[str, Callable[[bytes], Rows]] = {
    "Balie": lambda data: _rows_in(_balie("a.pdf", data)),
    "pdfplumber, by lines": _plumbed("lines"),
    "pdfplumber, by text": _plumbed("text"),
    "pdf-oxide": lambda data: _rows_in(PdfDocument.from_bytes(data).to_markdown_all()),
    "anydoc": lambda data: _rows_in(anydoc.to_markdown_bytes(data, "pdf", ocr="reject")),
}
_PAGE_READERS: dict[str, Callable[[str], str]] = {
    "Balie": lambda page: _balie("a.html", page.encode()),
    "trafilatura": lambda page: trafilatura.extract(page, favor_recall=True) or "",
    "readability-lxml": lambda page: _text_of(readability.Document(page).summary()),
}


def _printed_tables() -> Iterator[tuple[str, Rows, bytes]]:
    """Price lists under a paragraph, printed by Chromium, with and without cells that wrap."""
    chance, words = random.Random(0), _WORDS.split()
    for (kind, border), longest in product(_BORDERS.items(), (2, 14)):
        rows = [
            [
                f"{n:05}",
                f"Jarra {n}",
                chance.choice(["", *[f"R$ {chance.randrange(900)},90"] * 9]),
                " ".join(chance.sample(words, chance.randint(1, longest))),
            ]
            for n in range(60)
        ]
        cells = "".join(f"<tr><td>{'<td>'.join(row)}" for row in rows)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "a.html").write_text(
                "<meta charset=utf-8><style>table { border-collapse: collapse; width: 560px }"
                f"td, th {{ padding: 5px 12px; {border} }}"
                "td:not(:last-child) { white-space: pre }"
                f"</style>{_PROSE}<table><tr><th>Código<th>Item<th>Preço<th>Nota{cells}</table>",
                encoding="utf-8",
            )
            options = "--headless --no-sandbox --no-pdf-header-footer --print-to-pdf=a.pdf"
            offline = "--host-resolver-rules=MAP * ~NOTFOUND"
            command = ["chromium", *options.split(), offline, "--user-data-dir=p", "a.html"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            yield kind, rows, Path(folder, "a.pdf").read_bytes()


def _text_of(html: str) -> str:
    return BeautifulSoup(html, "lxml").get_text()


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"\]\([^)]*\)", " ", text))


def compare_tables() -> None:
    exact: Counter[tuple[str, str]] = Counter()
    for kind, rows, data in _printed_tables():
        for name, reader in _PDF_READERS.items():
            found = [[" ".join(cell.split()) for cell in row] for row in reader(data)]
            exact[name, kind] += sum(row in found for row in rows)
    for name in _PDF_READERS:
        print(name, *(f"{kind} {exact[name, kind]}/120" for kind in _BORDERS), sep=" | ")


def compare_pages(site: Path | None) -> None:
    files = sorted(site.rglob("*.html")) if site else []
    pages = []
    for file in random.Random(0).sample(files, min(40, len(files))):
        page = BeautifulSoup(file.read_bytes(), "lxml")
        if main := page.select_one("[role=main]"):
            del main["role"]  # it is the answer, so no reader may see it
            pages.append((str(page), Counter(_words(main.get_text()))))
    for name, reader in _PAGE_READERS.items():
        right = 0
        for markup, kept, dropped in _SHOP_PAGES:
            text = reader(f"<html><body><nav><a href=/>Início</a></nav><main>{_PROSE * 2}{markup}")
            text = " ".join(re.sub(r"[|#]|~~.*?~~", " ", text).split())
            right += kept in text and dropped not in text
        counts = [(Counter(_words(reader(page))), main) for page, main in pages]
        recall = sum((got & main).total() / main.total() for got, main in counts)
        precision = sum((got & main).total() / (got.total() or 1) for got, main in counts)
        count = len(pages) or 1
        shares = f"recall {recall / count:.2f}, precision {precision / count:.2f}"
        print(f"{name} | shop {right}/{len(_SHOP_PAGES)} | {len(pages)} pages: {shares}")


if __name__ == "__main__":
    compare_tables()
    compare_pages(Path(sys.argv[1]) if sys.argv[1:] else None)
