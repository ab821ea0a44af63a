"""Word, PowerPoint and OpenDocument text, and the ZIP package that they share with workbooks.

anydoc parses them, but knows nothing of raised or hidden text, symbol fonts or speaker notes. So
it gets a copy of the package in which those are spelled out or removed.
"""

import io
import re
import zipfile
from collections.abc import Callable
from typing import Any

import anydoc
from lxml import etree

from balie_kit.errors import Invalid, TooLarge, Unsupported
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.readers import open_document
from balie_rag.ingestion.readers.limits import MB
from balie_rag.ingestion.readers.markup import as_rendered, in_font, raised
from balie_rag.ingestion.readers.office_markdown import to_markdown
from balie_rag.ingestion.readers.source import OFFICE_2003, Source
from balie_rag.ingestion.readers.text import opening_heading

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
_OFF = ("0", "false", "off")
_BOLD_LINE = re.compile(r"^\*\*([^*\n]{2,150}[^*\n.,;!])\*\*$", re.MULTILINE)
_END_OF_SLIDE = "\ue001"


def open_package(source: Source) -> zipfile.ZipFile:
    if source.data.startswith(OFFICE_2003):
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
    manifest = "META-INF/manifest.xml"
    if manifest in package.namelist() and b"encryption-data" in package.read(manifest):
        raise Unsupported("it is protected by a password. Save a copy without one.")
    return package


def xml_in(package: zipfile.ZipFile, name: str) -> Any:
    data = package.read(name) if name in package.namelist() else b"<absent/>"
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False))


def read_docx(source: Source) -> Document:
    package = open_package(source)
    styles = {style.get(f"{_W}styleId"): style for style in xml_in(package, "word/styles.xml")}
    parts = r"word/(document\d*|footnotes|endnotes)\.xml"
    text = _converted(package, "docx", parts, lambda root: _spell_out_runs(root, styles))
    return _text_document(text)


def read_odt(source: Source) -> Document:
    package = open_package(source)
    styles = open_document.Styles(xml_in(package, "styles.xml"))
    text = _converted(package, "odt", r"content\.xml", styles.spell_out_document)
    return _text_document(text)


def read_pptx(source: Source) -> Document:
    parts = r"ppt/(slides|notesSlides)/[^/]+\.xml"
    text = _converted(open_package(source), "pptx", parts, _spell_out_slide)
    slides = [slide.strip() for slide in text.split(_END_OF_SLIDE)]
    pages = [Part(slide, page=number) for number, slide in enumerate(slides, start=1)]
    return Document(opening_heading(as_rendered(slides[0])), pages)


def _text_document(text: str) -> Document:
    if not re.search(r"^#{2,6} ", text, re.MULTILINE):
        text = _BOLD_LINE.sub(r"## \1", text)  # many authors make headings with the bold button
    return Document(opening_heading(as_rendered(text)), [Part(text)])


def _converted(
    package: zipfile.ZipFile, format: "anydoc.Format", names: str, change: Callable[[Any], None]
) -> str:
    """As Markdown, after `change` has been at the XML of the entries that match `names`."""
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as target:
        for name in dict.fromkeys(package.namelist()):
            if re.fullmatch(names, name):
                change(root := xml_in(package, name))
                target.writestr(name, etree.tostring(root))
            else:
                target.writestr(name, package.read(name))
    try:
        return to_markdown(anydoc.to_document(copy.getvalue(), format))
    except anydoc.ResourceLimitError as error:
        raise TooLarge(f"it is too complex to read ({error.limit}).") from None


def _spell_out_runs(root: Any, styles: dict[str, Any]) -> None:
    for run in list(root.iter(f"{_W}r")):
        looks = _looks_of(run, styles)
        if looks.get("vanish", "0") not in _OFF:
            run.clear()
        for symbol in run.findall(f"{_W}sym"):
            letter = chr(int(symbol.get(f"{_W}char", "20"), 16))
            if (sign := in_font(letter, symbol.get(f"{_W}font"))) != letter:
                symbol.clear()
                symbol.tag, symbol.text = f"{_W}t", sign
        lifted = re.match("[1-9]", looks.get("position", ""))
        for text in run.findall(f"{_W}t"):
            text.text = in_font(text.text or "", looks.get("rFonts"))
            if lifted or looks.get("vertAlign") == "superscript":
                text.text = raised(text.text)


def _looks_of(run: Any, styles: dict[str, Any]) -> dict[str, str]:
    """The run's own properties, over those of its style and of the styles that one is based on."""
    holders, parent = [run], run.find(f"{_W}rPr/{_W}rStyle")
    while parent is not None and parent.get(f"{_W}val") in styles and len(holders) < 10:
        holders.append(styles[parent.get(f"{_W}val")])
        parent = holders[-1].find(f"{_W}basedOn")
    return {
        look.tag.removeprefix(_W): look.get(f"{_W}val") or look.get(f"{_W}ascii") or "on"
        for holder in reversed(holders)
        for look in holder.iterfind(f"{_W}rPr/{_W}*")
    }


def _spell_out_slide(root: Any) -> None:
    """Speaker notes and hidden slides are not meant for the audience."""
    shapes = root.find(f"{_P}cSld/{_P}spTree")
    if root.tag == f"{_P}notes" or root.get("show") in _OFF:
        shapes.clear()
    for name in list(shapes.iter(f"{_P}cNvPr")):
        if name.get("hidden", "0") not in _OFF:
            name.getparent().getparent().clear()
    for run in shapes.iter(f"{_A}r"):
        text, looks = run.find(f"{_A}t"), run.find(f"{_A}rPr")
        if text is not None and looks is not None:
            for font in looks.iterchildren(f"{_A}sym", f"{_A}latin"):
                # The symbol font only draws the letters that are stored for it.
                if font.tag == f"{_A}latin" or (text.text or "") >= "\uf000":
                    text.text = in_font(text.text or "", font.get("typeface"))
            if re.match("[1-9]", looks.get("baseline", "")):
                text.text = raised(text.text or "")
    if root.tag != f"{_P}notes":
        last = shapes
        for tag in (f"{_P}sp", f"{_P}txBody", f"{_A}p", f"{_A}r", f"{_A}t"):
            last = etree.SubElement(last, tag)
        last.text = _END_OF_SLIDE
