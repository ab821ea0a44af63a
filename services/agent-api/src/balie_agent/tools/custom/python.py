"""Tools that are a Python function."""

import inspect
import pkgutil
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, get_type_hints

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from balie_agent.config.tools import CustomTool
from balie_agent.tools.custom.toolset import Backend, Call, Request, Signature


class PythonToolset:
    def backend(self, tool: CustomTool) -> Backend:
        path = tool.python or ""
        try:
            function = pkgutil.resolve_name(path)
        except (ImportError, AttributeError) as error:
            raise ValueError(f"cannot import `{path}`: {error}") from error
        shape = ValueError(f"`{path}` must be `async def f(arguments: SomePydanticModel, call)`")
        if not inspect.iscoroutinefunction(function):
            raise shape
        names = list(inspect.signature(function).parameters)
        model = get_type_hints(function).get(names[0]) if len(names) == 2 else None
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise shape
        return _PythonTool(tool, function, model)


class _PythonTool:
    def __init__(
        self, tool: CustomTool, function: Callable[..., Awaitable[Any]], model: type[BaseModel]
    ) -> None:
        self._path = tool.python
        self._function = function
        self._model = model
        self._signature = Signature.of(tool.description, model)
        tool.check_placeholders(self._signature.schema["properties"])

    async def describe(self) -> Signature:
        return self._signature

    async def prepare(self, arguments: dict[str, Any], call: Call) -> Request:
        shown = {"python": self._path, "arguments": arguments}
        return Request(shown, partial(self._call, self._model.model_validate(arguments), call))

    async def _call(self, arguments: BaseModel, call: Call) -> Any:
        return to_jsonable_python(await self._function(arguments, call))
