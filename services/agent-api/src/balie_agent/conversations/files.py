"""The type and the name of a file in a conversation."""

import mimetypes
from pathlib import PurePosixPath

from balie_kit.errors import Unsupported

UNKNOWN = "application/octet-stream"
_OFFICE = "application/vnd.openxmlformats-officedocument"
# What Python knows of these differs between systems. The first for a type is its usual extension.
MEDIA_TYPES = {
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".aac": "audio/aac",
    ".amr": "audio/amr",
    ".3gp": "video/3gpp",
    ".txt": "text/plain",
    ".doc": "application/msword",
    ".xls": "application/vnd.ms-excel",
    ".ppt": "application/vnd.ms-powerpoint",
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".pptx": f"{_OFFICE}.presentationml.presentation",
}
_EXTENSIONS = {type: extension for extension, type in reversed(MEDIA_TYPES.items())}
_SIGNATURES = {"image/jpeg": b"\xff\xd8\xff", "image/png": b"\x89PNG\r\n\x1a\n"}
_LONGEST_NAME = 200


def bare_type(media_type: str) -> str:
    """Without parameters, as in `audio/ogg; codecs=opus`."""
    return media_type.partition(";")[0].strip().lower()


def extension_of(media_type: str) -> str:
    if (bare := bare_type(media_type)) == UNKNOWN:
        return ""
    return _EXTENSIONS.get(bare) or mimetypes.guess_extension(bare) or ""


def type_named(name: str) -> str:
    extension = PurePosixPath(name).suffix.lower()
    return MEDIA_TYPES.get(extension) or mimetypes.guess_type(f"x{extension}")[0] or UNKNOWN


def type_of(name: str, content: bytes) -> str:
    """By its name, but a photo by its content: they are often misnamed, which channels refuse."""
    for media_type, signature in _SIGNATURES.items():
        if content.startswith(signature):
            return media_type
    if (named := type_named(name)) in _SIGNATURES:
        raise Unsupported("This file is not the JPEG or PNG photo that its name says it is.")
    return named


def file_name(given: str | None, media_type: str, otherwise: str) -> str:
    """With no folders or control characters, and an extension with which a computer opens it."""
    last = (given or "").replace("\\", "/").rpartition("/")[2]
    name = "".join(filter(str.isprintable, " ".join(last.split()))).strip(" .") or otherwise
    named, actual = type_named(name), bare_type(media_type)
    if named == UNKNOWN or (actual in _SIGNATURES and named != actual):
        name += extension_of(actual)
    return name[-_LONGEST_NAME:]
