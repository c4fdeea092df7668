"""The API's description, from the routes' type hints."""

import functools
import inspect
from typing import Any

import msgspec
from starlette.responses import Response

from roundel import __version__
from roundel.web.http.routes import ROUTES, Problem, Route, Visit, route

REFERENCE = "#/components/schemas/{name}"


@route("GET", "/openapi.json", None)
def describe_api(visit: Visit) -> dict[str, Any]:
    """This description."""
    return {**description(), "servers": [{"url": visit.request.scope.get("root_path") or "/"}]}


@functools.cache
def description() -> dict[str, Any]:
    kinds = list({kind for each in ROUTES for kind in each.hints.values() if kind not in (Visit, Response)} | {Problem})
    schemas, components = msgspec.json.schema_components(kinds, ref_template=REFERENCE)
    schema_of = dict(zip(kinds, schemas, strict=True))
    paths: dict[str, dict[str, Any]] = {}
    for each in ROUTES:
        paths.setdefault(each.path.replace(":path}", "}"), {})[each.method.lower()] = _operation(each, schema_of)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Roundel", "version": __version__},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(route: Route, schema_of: dict[Any, dict[str, Any]]) -> dict[str, Any]:
    def content(kind: Any) -> dict[str, Any]:
        if kind is bytes:
            return {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
        return {"content": {"application/json": {"schema": schema_of[kind]}}} if kind in schema_of else {}

    hints = route.hints
    parameters = [
        {
            "name": each.name,
            "in": "path" if each.name in route.in_path else "query",
            "required": each.default is each.empty,
            "schema": schema_of[hints[each.name]],
        }
        for each in route.parameters
    ]
    return {
        "operationId": route.function.__name__,
        "tags": [route.function.__module__.rpartition(".")[2]],
        "description": inspect.getdoc(route.function) or "",
        "x-role": route.role,
        "security": [{"token": []}] if route.role else [],
        "parameters": parameters,
        **({"requestBody": {"required": True, **content(hints["body"])}} if "body" in hints else {}),
        "responses": {
            "2XX": {"description": "Done.", **content(hints["return"])},
            "default": {"description": "Refused, with the cause and the cure.", **content(Problem)},
        },
    }
