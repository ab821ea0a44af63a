"""Reads `.env` in the current folder."""

import io
import os
import re
from pathlib import Path

from dotenv.parser import parse_stream

from balie_kit.errors import Misconfigured

_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


def read_env_file() -> dict[str, str]:
    """Its variables that have a value. It may be missing."""
    path, values = Path(".env"), dict[str, str]()
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, IsADirectoryError):  # a virtual environment may have this name
        return values
    except OSError as error:
        raise Misconfigured(f"Cannot read {path.absolute()}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Misconfigured(f"{path.absolute()} is not in UTF-8. Save it as that.") from None

    def filled_in(reference: re.Match[str]) -> str:
        """What names no variable is part of a secret, and stays."""
        name, default = reference.groups()
        return (
            values.get(name)
            or os.environ.get(name)
            or (reference[0] if default is None else default)
        )

    for line in parse_stream(io.StringIO(text)):
        written = line.original.string
        if line.error:
            number = line.original.line + written.removesuffix(written.lstrip()).count("\n")
            raise Misconfigured(f"{path.absolute()}, line {number}, is not of the form NAME=value.")
        if line.key:
            value, is_literal = line.value or "", written.partition("=")[2].lstrip().startswith("'")
            values[line.key] = value if is_literal else _REFERENCE.sub(filled_in, value)
    return {name: value for name, value in values.items() if value}
