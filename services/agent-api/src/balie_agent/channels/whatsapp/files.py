"""The files that the Cloud API takes."""

from balie_agent.channels.ports import FileRule
from balie_agent.conversations.files import type_named

CAPTION_LIMIT = 1024


def _rule(kind: str, extensions: str, most_mb: int) -> FileRule:
    return FileRule(kind, tuple(type_named(f"x.{each}") for each in extensions.split()), most_mb)


FILE_RULES = (
    _rule("image", "jpg png", 5),
    _rule("document", "pdf txt doc docx xls xlsx ppt pptx", 100),
    _rule("audio", "mp3 m4a aac amr ogg", 16),
    _rule("video", "mp4 3gp", 16),
)
FILE_KINDS = {rule.kind for rule in FILE_RULES}
