"""How a tool is declared. Each is a thin adapter over operations.

The schemas are written by hand, and kept short, because every chat pays tokens for each word.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ideamine.client.calls import Reply
from ideamine.client.operations import Operations

Arguments = dict[str, Any]
"""What the model passed to a tool. The operation checks the values."""

TEXT = {"type": "string"}
FLAG = {"type": "boolean"}
COUNT = {"type": "integer"}
TEXTS = {"type": "array", "items": TEXT}
READ_ONLY = {"readOnlyHint": True}


@dataclass(frozen=True)
class Tool:
    """An MCP tool. `run` returns the text for the model, and `hints` are its annotations."""

    run: Callable[[Operations, Arguments], str]
    description: str
    properties: Mapping[str, Mapping[str, Any]]
    required: tuple[str, ...] = ()
    hints: Mapping[str, bool] | None = None


@dataclass(frozen=True)
class Relay:
    """Runs a tool by passing its arguments straight on to one method of `Operations`.

    mypy cannot check their names, so a test does.
    """

    operation: Callable[..., Reply]
    defaults: Arguments = field(default_factory=dict)

    def __call__(self, api: Operations, arguments: Arguments) -> str:
        return self.operation(api, **(self.defaults | arguments))["message"]


def one_of(*choices: str) -> dict[str, Any]:
    """Returns the schema of a string that is one of the choices."""
    return {"type": "string", "enum": list(choices)}


def described(schema: Mapping[str, Any], description: str) -> dict[str, Any]:
    """Returns the schema with a description added."""
    return {**schema, "description": description}
