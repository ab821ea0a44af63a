"""A file on its way to a reader, and which reader that is."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from balie_kit.errors import Unsupported
from balie_rag.ingestion.readers.limits import Limits

_BY_SUFFIX = {
    ".pdf": "pdf",
    ".docx": "docx",
    ".odt": "odt",
    ".pptx": "pptx",
    ".xlsx": "xlsx",
    ".xls": "xls",
    ".ods": "ods",
    ".csv": "csv",
    ".tsv": "csv",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "markdown",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_BY_MEDIA_TYPE = {
    "application/pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
    "application/vnd.oasis.opendocument.text": "odt",
    "application/vnd.oasis.opendocument.spreadsheet": "ods",
    "application/vnd.ms-excel": "xls",
    "text/csv": "csv",
    "text/tab-separated-values": "csv",
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/markdown": "markdown",
    "application/jsonl": "jsonl",
    "application/x-ndjson": "jsonl",
}
SUPPORTED_SUFFIXES = frozenset(_BY_SUFFIX)
OFFICE_2003 = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes
    limits: Limits
    media_type: str | None = None
    url: str | None = None

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))

    @property
    def format(self) -> str:
        suffix = self.path.suffix.lower()
        media_type = (self.media_type or "").partition(";")[0].strip().lower()
        named, declared = _BY_SUFFIX.get(suffix), _BY_MEDIA_TYPE.get(media_type)
        if self.data.startswith(b"%PDF-"):
            return "pdf"
        # A server knows what it sent, while an uploading client only guesses from the name.
        if found := (declared or named) if self.url else (named or declared):
            return self._called_xls() if found == "xls" else found
        if media_type == "text/plain" and (self.url or not suffix):
            return "markdown"
        what = f"{suffix} files" if suffix else "files without an extension"
        supported = ", ".join(sorted(SUPPORTED_SUFFIXES))
        raise Unsupported(f"{what} cannot be read. Save it as one of {supported}.")

    def _called_xls(self) -> str:
        """Many systems export a web page or CSV under this name, since Excel opens those too."""
        if self.data.startswith(OFFICE_2003):
            return "xls"
        if self.data.startswith(b"PK\x03\x04"):
            return "xlsx"
        return "html" if self.data.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<") else "csv"
