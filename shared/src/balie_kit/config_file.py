"""Reads `balie.yaml`. Each service validates the sections that are its own."""

import difflib
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, ClassVar, TypeVar, get_args, get_origin

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from balie_kit.errors import Misconfigured

Config = TypeVar("Config", bound=BaseModel)


class Section(BaseModel):
    """A part of the file. A misspelt key is refused, with the nearest right one."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, data: Any) -> Any:
        if data is None:  # a heading with everything under it commented out
            return {}
        if isinstance(data, dict) and cls.model_config.get("extra") == "forbid":
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    near = difflib.get_close_matches(str(key), known, n=1)
                    fix = f"did you mean `{near[0]}`?" if near else f"use {', '.join(known)}"
                    raise ValueError(f"unknown key `{key}`; {fix}")
        if isinstance(data, dict):
            return {
                key: cls._if_bare(key) if value is None else value for key, value in data.items()
            }
        return data

    @classmethod
    def _if_bare(cls, key: str) -> Any:
        """A list or mapping with nothing under it is empty: `only_numbers:` then means nobody."""
        annotation = cls.model_fields[key].annotation if key in cls.model_fields else None
        kinds = {get_origin(each) for each in (annotation, *get_args(annotation)[:1])}
        return {} if get_origin(annotation) is dict else [] if list in kinds else None


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where PyYAML would silently keep the last one."""

    # YAML 1.1 would read +5511… as a number without its plus, 0100 as 64, and NO as false.
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [
            ("tag:yaml.org,2002:null", re.compile(r"(~|null|)$")),
            ("tag:yaml.org,2002:bool", re.compile(r"(?i)(true|false)$")),
            ("tag:yaml.org,2002:int", re.compile(r"-?(0|[1-9]\d*)$")),
            # With three decimals it may be a thousand, so it stays text for its field to judge.
            ("tag:yaml.org,2002:float", re.compile(r"-?(0\.\d+|[1-9]\d*\.(?!\d{3}$)\d+)$")),
            ("tag:yaml.org,2002:merge", re.compile(r"<<$")),
        ]
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"`{key.value}` is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def load_config(path: Path | None, model: type[Config]) -> Config:
    try:
        data = yaml.load(path.read_bytes(), _Loader) if path else None
        return model.model_validate(data or {})
    except OSError as error:
        raise Misconfigured(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise Misconfigured(f"{path} is not valid YAML in UTF-8: {error}") from None
    except ValidationError as error:
        raise Misconfigured(f"{path}: {describe(error.errors())}") from None


def describe(errors: Any) -> str:
    """Pydantic's errors as `where: what`, without the values, which may be secret."""
    described = []
    for error in errors[:10]:
        where = ".".join(str(part) for part in error["loc"])
        what = error["msg"].removeprefix("Value error, ")
        described.append(f"{where}: {what}" if where else what)
    return "; ".join(described)
