"""Text from elsewhere, on its way to the terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A document or another system must not be able to drive the terminal."""
    return _CONTROL.sub("", text)
