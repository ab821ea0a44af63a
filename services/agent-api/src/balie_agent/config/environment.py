"""`${NAME}` in balie.yaml stands for an environment variable, which keeps secrets out of it."""

import os
import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SecretStr

from balie_kit.env_file import read_env_file

VARIABLE = re.compile(r"\$\{(\w+)\}")


def read_variable(name: str) -> str:
    value = os.environ.get(name) or read_env_file().get(name)
    if not value:
        raise ValueError(f"${{{name}}} is not set; add it to the environment or to .env")
    return value


def _expand(value: Any) -> Any:
    if isinstance(value, str):
        return VARIABLE.sub(lambda match: read_variable(match[1]), value)
    if isinstance(value, dict):
        return {key: _expand(item) for key, item in value.items()}
    return [_expand(item) for item in value] if isinstance(value, list) else value


ExpandedTree = BeforeValidator(_expand)
Expanded = Annotated[str, ExpandedTree]
HttpAddress = Annotated[Expanded, Field(pattern=r"^https?://[^/\s]+\S*$")]
Secret = Annotated[SecretStr, ExpandedTree]
