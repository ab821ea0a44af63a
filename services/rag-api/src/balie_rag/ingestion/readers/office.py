"""Word documents, and the ZIP package that they share with workbooks."""

import io
import re
import zipfile
from typing import Any, cast

import anydoc
from lxml import etree

from balie_kit.errors import Invalid, TooLarge, Unsupported
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.readers.limits import MB
from balie_rag.ingestion.readers.source import Source
from balie_rag.ingestion.readers.text import opening_heading

_WORD = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
_HIDDEN_RUNS = "//w:r[w:rPr/w:vanish[not(@w:val='0' or @w:val='false' or @w:val='off')]]"
_BOLD_LINE = re.compile(r"^\*\*([^*\n]{2,150}[^*\n.,;!])\*\*$", re.MULTILINE)
_EMPTY_HEADER = re.compile(r"^\|(?: +\|)+\n(\|(?: --- \|)+)\n(\|.*)$", re.MULTILINE)


def open_package(source: Source) -> zipfile.ZipFile:
    if source.data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unsupported(
            "it is protected by a password, or in the format of Office 2003. "
            f"Save it as .{source.format} without a password."
        )
    try:
        package = zipfile.ZipFile(io.BytesIO(source.data))
    except zipfile.BadZipFile:
        raise Invalid(f"it is cut short, or not a {source.format.upper()} file.") from None
    # An entry that understates its size is cut off there by zipfile, and fails its checksum.
    limit = source.limits.max_unpacked_mb
    if sum(entry.file_size for entry in package.infolist()) > limit * MB:
        raise TooLarge(f"unpacked, it is larger than the limit of {limit:g} MB (max_unpacked_mb).")
    return package


def read_docx(source: Source) -> Document:
    try:
        text = anydoc.to_markdown_bytes(_visible(open_package(source)), "docx", ocr="reject")
    except anydoc.ResourceLimitError as error:
        raise TooLarge(f"it is too complex to read ({error.limit}).") from None
    if not re.search(r"^#{2,6} ", text, re.MULTILINE):
        text = _BOLD_LINE.sub(r"## \1", text)  # many authors make headings with the bold button
    text = _EMPTY_HEADER.sub(r"\2\n\1", text)
    # Passages are quoted to customers as they are, so a code such as AB\_12 must read AB_12.
    text = re.sub(r"(?<=[^\n])\\([\\_*\[\]$<>&~])", r"\1", text)
    return Document(opening_heading(text), [Part(text)])


def _visible(package: zipfile.ZipFile) -> bytes:
    """The package without the text that Word hides."""
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as target:
        for name in dict.fromkeys(package.namelist()):
            content = package.read(name)
            if name.endswith(".xml") and b"vanish" in content:
                root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
                for run in cast(list[Any], root.xpath(_HIDDEN_RUNS, namespaces=_WORD)):
                    run.clear()
                content = etree.tostring(root)
            target.writestr(name, content)
    return copy.getvalue()
