"""The operations in OpenAPI's terms, generated from their signatures."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from ideamine import __version__
from ideamine.app.dispatch import every_operation
from ideamine.app.operation import Operation
from ideamine.base.caller import Caller

# Its key among the schemas, which no operation can have as its name.
_CALLER_KEY = ""
_FAILURE = {
    "type": "object",
    "properties": {
        "ok": {"const": False},
        "error": {"type": "string"},
        "code": {"type": "string"},
        "field": {"type": "string"},
    },
}


@cache
def description() -> dict[str, Any]:
    """Returns the OpenAPI document."""
    operations = every_operation()

    # All schemas are made at once, so that a type that several use is defined only once.
    types: list[tuple[str, JsonSchemaMode, TypeAdapter[Any]]] = [
        (_CALLER_KEY, "validation", TypeAdapter(Caller))
    ]
    for name, operation in operations.items():
        types.append((name, "validation", TypeAdapter(operation.arguments)))
        types.append((name, "serialization", operation.reply))
    references, shared = TypeAdapter.json_schemas(
        types, ref_template="#/components/schemas/{model}"
    )
    definitions = shared["$defs"]

    paths = {}
    for name, operation in operations.items():
        # The arguments move from the shared definitions into the path, and gain `caller`.
        arguments = definitions.pop(references[name, "validation"]["$ref"].rpartition("/")[2])
        arguments["properties"]["caller"] = references[_CALLER_KEY, "validation"]
        reply = references[name, "serialization"]
        paths[f"/api/{name}"] = {"post": _describe_operation(name, operation, arguments, reply)}

    return {
        "openapi": "3.1.0",
        "info": {"title": "ideamine", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": definitions,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe_operation(
    name: str, operation: Operation, arguments: object, reply: object
) -> dict[str, Any]:
    return {
        "operationId": name,
        "description": operation.description,
        "tags": [operation.tag],
        "x-internal": operation.is_internal,
        "requestBody": _json_content(arguments),
        "responses": {
            "200": {"description": "With `ok: true`.", **_json_content(reply)},
            "default": {"description": "It failed.", **_json_content(_FAILURE)},
        },
    }


def _json_content(schema: object) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
