"""The API's description, from the routes' type hints."""

import inspect
from collections.abc import Mapping
from typing import Any

import msgspec
from starlette.responses import Response

from roundel import __version__
from roundel.web.http.errors import Problem
from roundel.web.http.routes import RequestContext, Route

REFERENCE = "#/components/schemas/{name}"
Schemas = Mapping[Any, dict[str, Any]]  # the JSON Schema of each type hint


def describe(routes_by_tag: Mapping[str, list[Route]]) -> dict[str, Any]:
    """An OpenAPI 3.1 document for these routes, without `servers`."""
    hints = [hint for routes in routes_by_tag.values() for route in routes for hint in route.hints.values()]
    kinds = [kind for kind in dict.fromkeys([*hints, Problem]) if kind not in (RequestContext, Response)]
    references, components = msgspec.json.schema_components(kinds, ref_template=REFERENCE)
    schemas = dict(zip(kinds, references, strict=True))
    paths: dict[str, dict[str, Any]] = {}
    for tag, routes in routes_by_tag.items():
        for route in routes:
            operations = paths.setdefault(route.path.replace(":path}", "}"), {})
            operations[route.method.lower()] = _operation(route, tag, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Roundel", "version": __version__},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(route: Route, tag: str, schemas: Schemas) -> dict[str, Any]:
    operation: dict[str, Any] = {
        "operationId": route.function.__name__,
        "tags": [tag],
        "description": inspect.getdoc(route.function) or "",
        "x-role": route.role,
        "security": [{"token": []}] if route.role else [],
        "parameters": [_parameter(route, parameter, schemas) for parameter in route.parameters],
    }
    if "body" in route.hints:
        operation["requestBody"] = {"required": True, **_content(route.hints["body"], schemas)}
    operation["responses"] = {
        "2XX": {"description": "Done.", **_content(route.hints["return"], schemas)},
        "default": {"description": "Refused, with the cause and the cure.", **_content(Problem, schemas)},
    }
    return operation


def _parameter(route: Route, parameter: inspect.Parameter, schemas: Schemas) -> dict[str, Any]:
    return {
        "name": parameter.name,
        "in": "path" if parameter.name in route.in_path else "query",
        "required": parameter.default is parameter.empty,
        "schema": schemas[route.hints[parameter.name]],
    }


def _content(kind: Any, schemas: Schemas) -> dict[str, Any]:
    """What a body of this type holds. Nothing is known of a plain `Response`."""
    if kind is bytes:
        return {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
    if kind in schemas:
        return {"content": {"application/json": {"schema": schemas[kind]}}}
    return {}
