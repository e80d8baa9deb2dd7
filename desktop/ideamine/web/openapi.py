"""The operations in OpenAPI's terms, generated from their signatures."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from ideamine import __version__
from ideamine.app.dispatch import every_operation
from ideamine.base.caller import Caller

_FAILURE = {
    "type": "object",
    "properties": {"ok": {"const": False}, "error": {"type": "string"}, "code": {"type": "string"}},
}


@cache
def description() -> dict[str, Any]:
    operations = every_operation()
    types: list[tuple[str, JsonSchemaMode, TypeAdapter[Any]]] = [
        ("", "validation", TypeAdapter(Caller))
    ]
    for name, each in operations.items():
        types += [
            (name, "validation", TypeAdapter(each.arguments)),
            (name, "serialization", each.reply),
        ]
    schemas, shared = TypeAdapter.json_schemas(types, ref_template="#/components/schemas/{model}")
    named, paths = shared["$defs"], {}
    for name, each in operations.items():
        given = named.pop(schemas[name, "validation"]["$ref"].rpartition("/")[2])
        given["properties"]["caller"] = schemas["", "validation"]
        paths[f"/api/{name}"] = {
            "post": {
                "operationId": name,
                "description": each.description,
                "tags": [each.tag],
                "x-internal": each.is_internal,
                "requestBody": _as_json(given),
                "responses": {
                    "200": {
                        "description": "With `ok: true`.",
                        **_as_json(schemas[name, "serialization"]),
                    },
                    "default": {"description": "It failed.", **_as_json(_FAILURE)},
                },
            }
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "ideamine", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": named,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _as_json(schema: object) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
