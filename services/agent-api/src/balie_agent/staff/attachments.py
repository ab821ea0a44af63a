"""Whether a channel takes a file that staff want to send."""

from dataclasses import dataclass

from balie_agent.channels.ports import Traits
from balie_agent.conversations.files import extension_of, file_name, type_of
from balie_agent.schema.conversations import Attachment
from balie_contracts.base import storable
from balie_contracts.conversations import FileLimit
from balie_kit.errors import Invalid, TooLarge, Unsupported


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


def accepted(upload: Upload, traits: Traits) -> tuple[str, Attachment]:
    """The kind of message that carries it, and the file as it is stored."""
    size = len(upload.content)
    if not size:
        raise Invalid("There is nothing in this file.")
    media_type = type_of(upload.name, upload.content)
    rule = next((each for each in traits.files if each.takes(media_type)), None)
    if rule is None:
        types = ", ".join(extension_of(type) for each in traits.files for type in each.media_types)
        raise Unsupported(f"{traits.title} does not take this type of file. It takes {types}.")
    if size > rule.most_bytes:
        raise TooLarge(f"{traits.title} takes this type of file up to {rule.most_mb} MB.")
    name = file_name(storable(upload.name), media_type, otherwise=rule.kind)
    return rule.kind, Attachment(
        media_type=media_type, filename=name, size=size, content=upload.content
    )


def limits_of(traits: Traits) -> list[FileLimit]:
    return [
        FileLimit(kind=each.kind, media_types=list(each.media_types), max_bytes=each.most_bytes)
        for each in traits.files
    ]
