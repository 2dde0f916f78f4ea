"""A Python function as a tool: its schema from the signature, and its descriptions from the docstring."""

import inspect
import json
import re
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

from ._connection import Json

SERVER_NAME = "python"
TOOL_PREFIX = f"mcp__{SERVER_NAME}__"

# Models take names of at most 64 characters, the prefix included.
_LONGEST_NAME = 64 - len(TOOL_PREFIX)
_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", types.NoneType: "null"}
_ARGS_SECTION = re.compile(r"^(?:Args|Arguments|Parameters):\n((?:[ \t].*\n?|\n)*)", re.MULTILINE)
_ARGS_ENTRY = re.compile(r"^([ \t]+)(\w+)(?: \(.*?\))?:(.*(?:\n\1[ \t].*)*)", re.MULTILINE)
_PARAM_FIELD = re.compile(r"^:param (?:[^:\n]* )?(\w+):(.*(?:\n[ \t].*)*)\n?", re.MULTILINE)


def _object_schema(properties: Json, required: Sequence[str]) -> Json:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _schema(hint: Any) -> Json:
    kind, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint is Any or hint is object:
        return {}
    if kind is Annotated:
        description = " ".join(note for note in inner[1:] if isinstance(note, str))
        return _schema(inner[0]) | ({"description": description} if description else {})
    if kind in (typing.Required, typing.NotRequired):
        return _schema(inner[0])
    if kind is Literal:
        return {"enum": list(inner)}
    if kind in (typing.Union, types.UnionType):
        return {"anyOf": [_schema(member) for member in inner]}
    if kind in (list, Sequence):
        return {"type": "array", "items": _schema(inner[0] if inner else Any)}
    if kind in (dict, Mapping) and (not inner or inner[0] is str):
        return {"type": "object", "additionalProperties": _schema(inner[1] if inner else Any)}
    if typing.is_typeddict(hint):
        fields = typing.get_type_hints(hint, include_extras=True)
        # Under `from __future__ import annotations`, __required_keys__ knows nothing of NotRequired.
        optional = {name for name, field in fields.items() if typing.get_origin(field) is typing.NotRequired}
        properties = {name: _schema(field) for name, field in fields.items()}
        return _object_schema(properties, sorted(hint.__required_keys__ - optional))
    if hint in _SCALARS:
        return {"type": _SCALARS[hint]}
    raise TypeError(f"JSON has no {hint}; use str, int, float, bool, list, dict, Literal or a TypedDict")


def _read_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """Return the tool's description, and each parameter's in Google's or Sphinx's style."""
    entries = _PARAM_FIELD.findall(docstring)
    for section in _ARGS_SECTION.findall(docstring):
        entries += [(name, text) for _, name, text in _ARGS_ENTRY.findall(section)]
    description = _PARAM_FIELD.sub("", _ARGS_SECTION.sub("", docstring))
    return description.strip(), {name: " ".join(text.split()) for name, text in entries}


class Tool:
    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        self.name: str = getattr(function, "__name__", "")
        if not re.fullmatch(rf"\w{{1,{_LONGEST_NAME}}}", self.name, re.ASCII):
            wanted = f"up to {_LONGEST_NAME} ASCII letters, digits and underscores"
            raise TypeError(f"{function!r} can't be a tool; define a function with a name of {wanted}")
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"the tool {self.name} is async; wrap it in a plain function")
        if inspect.isgeneratorfunction(function):
            raise TypeError(f"the tool {self.name} is a generator; have it return a list")
        self.description, notes = _read_docstring(inspect.getdoc(function) or "")
        hints = typing.get_type_hints(function, include_extras=True)
        properties, required = {}, []
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(
                    f"the tool {self.name} can't take `{name}`; arguments come one by one, by name"
                )
            try:
                properties[name] = _schema(hints.get(name, Any))
            except TypeError as error:
                raise TypeError(f"the tool {self.name} can't take `{name}`: {error}") from None
            if name in notes:
                properties[name]["description"] = notes[name]
            if parameter.default is parameter.empty:
                required.append(name)
        self.schema = _object_schema(properties, required)

    def run(self, arguments: Json) -> str:
        value = self._function(**arguments)
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
