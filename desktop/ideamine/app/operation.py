"""How an operation is declared. Its signature is the one description of its arguments and reply."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    StrictInt,
    TypeAdapter,
    ValidationError,
    create_model,
)

from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput
from ideamine.ideas.model import Idea
from ideamine.interop.node_plugin.records import to_record

Scope = Literal["local", "hub"]
"""`hub` operations touch nothing but ideas and prompts, and are offered to other devices."""

Id = StrictInt | str
"""12, "12", "#12" or a uid."""

ListedIdea = Annotated[
    Idea, PlainSerializer(lambda idea: {**to_record(idea), "lane": idea.lane}, dict[str, Any])
]


@dataclass(frozen=True, kw_only=True)
class Reply:
    message: str = ""
    """The reply as text, the same in a terminal, a chat and a page."""


@dataclass(frozen=True, kw_only=True)
class Changed(Reply):
    action: str
    """Give this to `undo` to take back this very request."""
    ideas: list[ListedIdea]


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Reply]
    scope: Scope
    uses_archive: bool
    brings_news: bool
    """Its message also tells what keeps the ideas from being whole or current."""
    reads_chats: bool
    """Chats that an earlier release digested are digested again before it runs."""
    is_internal: bool
    """It serves our own pages or hooks, which ship with it, and may change in any release."""

    def run(self, app: App, caller: Caller, arguments: Mapping[str, Any]) -> dict[str, Any]:
        try:
            valid = self.arguments.model_validate(arguments)
        except ValidationError as error:
            raise InvalidInput(first_problem(error)) from None
        return dict(self.reply.dump_python(self.function(app, caller, **dict(valid)), mode="json"))

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @cached_property
    def arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (each.annotation, ... if each.default is each.empty else each.default)
            for name, each in inspect.signature(self.function).parameters.items()
            if each.kind is each.KEYWORD_ONLY
        }
        return create_model(self.function.__name__, __config__=ConfigDict(extra="forbid"), **fields)

    @cached_property
    def reply(self) -> TypeAdapter[Reply]:
        return TypeAdapter(inspect.signature(self.function).return_annotation)


OPERATIONS: dict[str, Operation] = {}
_Function = TypeVar("_Function", bound=Callable[..., Reply])


def operation(
    *,
    name: str | None = None,
    scope: Scope = "local",
    uses_archive: bool = True,
    brings_news: bool = False,
    reads_chats: bool = False,
    internal: bool = False,
) -> Callable[[_Function], _Function]:
    """Declares `def name(app, caller, *, arguments) -> Reply`, served as `POST /api/name`."""

    def declare(function: _Function) -> _Function:
        OPERATIONS[name or function.__name__] = Operation(
            function, scope, uses_archive, brings_news, reads_chats, internal
        )
        return function

    return declare


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    name = problem["loc"][0] if problem["loc"] else "the request"
    if problem["type"] == "missing":
        return f"{name} is required."
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"There is no argument {name!r}."
    return f"{name} {problem['msg'].removeprefix('Input ')}."
