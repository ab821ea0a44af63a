"""Markdown and plain text, with front matter as metadata."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

import yaml

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.readers.fields import field_name, metadata_from, number_as_typed
from balie_rag.ingestion.readers.markup import CODE, as_rendered, without_opening_comments
from balie_rag.ingestion.readers.source import Source
from balie_rag.ingestion.readers.text import clean, decode, opening_heading

_FRONT_MATTER = re.compile(r"(-{3,}|\+{3})\n(.*?)^(?:-{3,}|\+{3}|\.{3})$", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"^[ \t]*([\w -]{1,40})[:=]", re.MULTILINE)
_LINK = re.compile(rf"{CODE}|(?<=\]\()(?![a-zA-Z]+:|//)[^\s()<>]+", re.DOTALL | re.MULTILINE)
_MAX_VALUES = 10_000  # a few YAML aliases can stand for billions


def read_markdown(source: Source) -> Document:
    fields, text = _split_front_matter(without_opening_comments(clean(decode(source.data))))
    nested = fields.pop("metadata") if isinstance(fields.get("metadata"), dict) else {}
    metadata = metadata_from([*fields.items(), *nested.items()])
    url = metadata.pop("url", None) or source.url
    if url and source.path.suffix.lower() != ".txt":
        text = _LINK.sub(lambda found: found["code"] or urljoin(url, found[0]), text)
    title = metadata.pop("title", None) or opening_heading(as_rendered(text))
    lang = metadata.pop("lang", None)
    return Document(title, [Part(text)], lang=lang, url=url, metadata=metadata)


def _split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    if not text.startswith(("---", "+++")):
        return {}, text
    found = _FRONT_MATTER.match(text)
    block = found[2] if found else text.partition("\n\n")[0]
    problem = "it has no closing `---`"
    if found:
        try:
            fields = _toml(block) if found[1] == "+++" else _yaml(block)
            if isinstance(fields, dict):
                return fields, text[found.end() :]
            problem = "write each line as `name: value`"
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 2 if error.problem_mark else 2
            problem = f"line {line}: {error.problem}; a value with `: ` in it needs quotes"
        except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
            problem = str(error)
    # Broken front matter may hold a mark for staff, so it must not pass as text.
    if any(field_name(key) for key in _KEY.findall(block)):
        raise Invalid(f"its front matter cannot be read: {problem}.")
    return {}, text  # a horizontal rule


def _toml(block: str) -> Any:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list):
            return [plain(item) for item in value]
        return value.isoformat() if hasattr(value, "isoformat") else value

    return plain(tomllib.loads(block, parse_float=number_as_typed))


def _yaml(block: str) -> Any:
    root = yaml.compose(block.expandtabs(2), yaml.BaseLoader)
    return _as_typed(root, iter(range(_MAX_VALUES))) if root else {}


def _as_typed(node: yaml.Node, budget: Iterator[int]) -> Any:
    """YAML's own typing would turn `no` into false, `1.10` into 1.1 and `00123` into 83."""
    if next(budget, None) is None:
        raise Invalid(f"its front matter has more than {_MAX_VALUES} values.")
    if isinstance(node, yaml.SequenceNode):
        return [_as_typed(item, budget) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        mapping = {}
        for key, item in node.value:
            name = str(_as_typed(key, budget))
            if name in mapping:
                raise Invalid(f"its front matter gives `{name}` twice.")
            mapping[name] = _as_typed(item, budget)
        return mapping
    if isinstance(node, yaml.ScalarNode) and node.style:
        return node.value
    words = {"true": True, "false": False, "null": None, "~": None}
    return words.get(node.value.lower(), number_as_typed(node.value))
