"""Pins each route of the OpenAPI document: its tag, its arguments and its reply.

After a change that is meant, run `python -m tests.web.test_contract` and review the diff.
"""

import json
from pathlib import Path

from ideamine.web.openapi import description

PINNED = Path(__file__).with_name("contract.jsonl")
# Class names and docstrings, which no client depends on.
_PROSE = ("title", "description")


def inlined(schema, named, inside=()):
    """Returns the schema without its prose, and with each reference replaced by its target."""
    if isinstance(schema, list):
        return [inlined(each, named, inside) for each in schema]
    if not isinstance(schema, dict):
        return schema
    result = {}
    for key, value in schema.items():
        if key == "$ref":
            name = value.rpartition("/")[2]
            if name not in inside:
                result |= inlined(named[name], named, (*inside, name))
        elif key == "properties":
            result[key] = {field: inlined(each, named, inside) for field, each in value.items()}
        elif key not in _PROSE:
            result[key] = inlined(value, named, inside)
    return result


def current_routes():
    api = description()
    named, routes = api["components"]["schemas"], {}
    for path, methods in api["paths"].items():
        post = methods["post"]
        arguments = inlined(post["requestBody"]["content"]["application/json"]["schema"], named)
        del arguments["properties"]["caller"]
        reply = post["responses"]["200"]["content"]["application/json"]["schema"]
        routes[path] = {
            "path": path,
            "tags": post["tags"],
            "internal": post["x-internal"],
            "arguments": arguments,
            "reply": inlined(reply, named),
        }
    return json.loads(json.dumps(routes))


def test_no_route_has_changed_its_tag_its_arguments_or_its_reply():
    current = current_routes()
    pinned = [json.loads(line) for line in PINNED.read_text(encoding="utf-8").splitlines()]
    paths = [route["path"] for route in pinned]
    assert paths == list(current), "If that is meant, run `python -m tests.web.test_contract`."
    for route in pinned:
        assert current[route["path"]] == route


def test_no_two_types_share_a_name():
    # pydantic would tell them apart by their modules, and generated clients would show those.
    assert [name for name in description()["components"]["schemas"] if "__" in name] == []


if __name__ == "__main__":
    lines = (json.dumps(route, separators=(",", ":")) for route in current_routes().values())
    PINNED.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
