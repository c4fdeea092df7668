"""A tool's parameters: the schema that the model reads, and the check that its arguments pass."""

import inspect
import typing
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any

import msgspec
from pydantic_core import SchemaValidator, ValidationError, core_schema

from roundel.base.errors import UsageError
from roundel.base.text import clip

Validate = Callable[[str], dict[str, Any]]
Field = tuple[Any, Any]  # a type, and a default or NO_DEFAULT
NO_DEFAULT = inspect.Parameter.empty
MAX_PROBLEMS = 8
SCALARS: dict[Any, tuple[str, core_schema.CoreSchema]] = {
    str: ("string", core_schema.str_schema()),
    int: ("integer", core_schema.int_schema()),
    float: ("number", core_schema.float_schema(allow_inf_nan=False)),
    bool: ("boolean", core_schema.bool_schema()),
}


def explain(error: ValidationError) -> str:
    problems = []
    for problem in error.errors(include_url=False)[:MAX_PROBLEMS]:
        place = ".".join(map(str, problem["loc"]))
        message = problem["msg"]
        if problem["type"] == "extra_forbidden":
            message = "No such argument"
        elif problem["type"] not in ("missing", "json_invalid"):
            message += f", got {clip(repr(problem['input']), 80)}"
        problems.append(f"{clip(place, 80)}: {message}." if place else f"{message}.")
    return " ".join(problems)


def from_fields(name: str, fields: dict[str, Field]) -> tuple[dict[str, Any], Validate]:
    """The schema and the check for a function's parameters."""
    forms = {key: _plain_form(hint) for key, (hint, default) in fields.items() if _is_plain(default)}
    if len(forms) < len(fields) or not all(forms.values()):
        from roundel.harness.typed import from_types

        return from_types(name, fields)
    properties = {}
    checks = {}
    for key, (shown, check) in ((key, form) for key, form in forms.items() if form):
        default = fields[key][1]
        properties[key] = shown if default is NO_DEFAULT else {**shown, "default": default}
        check = check if default is NO_DEFAULT else core_schema.with_default_schema(check, default=default)
        checks[key] = core_schema.typed_dict_field(check, required=default is NO_DEFAULT)
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    if required := [key for key, (_, default) in fields.items() if default is NO_DEFAULT]:
        schema["required"] = required
    return schema, SchemaValidator(core_schema.typed_dict_schema(checks, extra_behavior="forbid")).validate_json


def _is_plain(default: Any) -> bool:
    return default is NO_DEFAULT or default is None or type(default) in SCALARS


def _plain_form(hint: Any) -> tuple[dict[str, Any], core_schema.CoreSchema] | None:
    """The usual types go straight to pydantic's engine. Loading the rest of it is a third of a cold start."""
    if isinstance(hint, type):
        return ({"type": SCALARS[hint][0]}, SCALARS[hint][1]) if hint in SCALARS else None
    origin = typing.get_origin(hint)
    parts = typing.get_args(hint)
    if origin is typing.Literal and len(parts) > 1 and all(type(part) is str for part in parts):
        return {"enum": list(parts), "type": "string"}, core_schema.literal_schema(list(parts))
    if origin is list and len(parts) == 1 and (item := _plain_form(parts[0])):
        return {"items": item[0], "type": "array"}, core_schema.list_schema(item[1])
    if origin in (typing.Union, UnionType) and parts[1:] == (NoneType,) and (some := _plain_form(parts[0])):
        return {"anyOf": [some[0], {"type": "null"}]}, core_schema.nullable_schema(some[1])
    return None


def from_schema(name: str, schema: dict[str, Any]) -> Validate:
    """The check for a raw JSON schema."""
    import jsonschema_rs

    def no_fetching(address: str) -> typing.NoReturn:
        raise ValueError(f"it refers to {address}; put that part in $defs")

    try:
        validator = jsonschema_rs.validator_for(schema, retriever=no_fetching)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise UsageError(f"The schema of {name} is not valid: {str(error).splitlines()[0]}.") from None

    def validate(text: str) -> dict[str, Any]:
        arguments: dict[str, Any] = msgspec.json.decode(text)
        problems = [
            f"{'.'.join(map(str, error.instance_path)) or 'arguments'}: {clip(error.message, 200)}."
            for error in validator.iter_errors(arguments)
        ]
        if problems:
            raise ValueError(" ".join(problems[:MAX_PROBLEMS]))
        return arguments

    return validate
