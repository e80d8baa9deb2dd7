"""How an operation is declared. Its signature is the one description of its arguments and reply."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    GetJsonSchemaHandler,
    PlainSerializer,
    StrictInt,
    TypeAdapter,
    ValidationError,
    create_model,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.base.validation import refusal
from ideamine.ideas.model import Idea
from ideamine.interop.node_plugin.records import IdeaRecord, to_listed_record

Scope = Literal["local", "hub"]
"""`hub` operations touch nothing but ideas and prompts, and are offered to other devices."""

Runs = Literal["anywhere", "in_command", "in_caller", "in_owner"]
"""Which process runs an operation that an adapter asks the client for.

- `anywhere`: the owner if one answers, and else the caller's own process.
- `in_command`: the same, except that a command runs it itself. It reads that shell's environment,
  or may take longer than the client waits for the owner.
- `in_caller`: always the caller's process. Model calls take minutes, use that process's login,
  and have to end when it does.
- `in_owner`: the owner, which is started if none is running.
"""

Id = StrictInt | str
"""12, "12", "#12" or a uid."""


@dataclass(frozen=True)
class DescribedAs:
    """Gives a loosely typed reply field the JSON schema of another type, and changes no value.

    It is for records that may hold keys of other programs, which validation would drop or refuse.
    """

    shape: Any

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        # As a list's item, the shape stays a named component. Alone, it would be copied in.
        listed = handler(TypeAdapter(list[self.shape]).core_schema)  # type: ignore[name-defined]
        return dict(listed["items"])


ListedIdea = Annotated[
    Idea, PlainSerializer(to_listed_record, dict[str, Any]), DescribedAs(IdeaRecord)
]
"""An idea in a reply: its record as in ideas.json, and its lane."""


@dataclass(frozen=True, kw_only=True)
class Reply:
    """What an operation returns. A subclass adds the data, as fields."""

    message: str = ""
    """The reply as text, the same in a terminal, a chat and a page."""


@dataclass(frozen=True, kw_only=True)
class Changed(Reply):
    """The reply of an operation that changes ideas."""

    action: str
    """Pass this to `undo` to take back this request."""
    ideas: list[ListedIdea]


@dataclass(frozen=True)
class Operation:
    """A declared operation. The routes, the typed client and the pages' types derive from it."""

    function: Callable[..., Reply]
    scope: Scope
    runs: Runs
    only_if: Mapping[str, Sequence[object]]
    """`runs` applies only if each of these arguments has one of these values."""
    tag: str
    """Its group in the OpenAPI document."""
    uses_archive: bool
    """Before it runs, spooled captures are saved and a foreign ideas.json is read."""
    brings_news: bool
    """Its message ends with any problem of ideas.json or of the hub."""
    reads_chats: bool
    """Before it runs, chats that an earlier release digested are digested again."""
    is_internal: bool
    """It serves our own pages or hooks, which ship with it, and may change in any release."""

    def run(self, app: App, caller: Caller, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Validates the arguments, calls the function, and returns its reply as JSON values."""
        try:
            valid = self.arguments.model_validate(arguments)
        except ValidationError as error:
            raise refusal(error) from None
        reply = self.function(app, caller, **dict(valid))
        return dict(self.reply.dump_python(reply, mode="json"))

    @property
    def description(self) -> str:
        """The function's docstring, which the API's reference shows."""
        return inspect.getdoc(self.function) or ""

    @cached_property
    def arguments(self) -> type[BaseModel]:
        """The model of the function's keyword-only parameters. It refuses any other argument."""
        fields: dict[str, Any] = {}
        for name, parameter in inspect.signature(self.function).parameters.items():
            if parameter.kind is not parameter.KEYWORD_ONLY:
                continue
            if parameter.default is parameter.empty:
                fields[name] = (parameter.annotation, ...)  # pydantic's mark for "required".
            else:
                fields[name] = (parameter.annotation, parameter.default)
        return create_model(self.function.__name__, __config__=ConfigDict(extra="forbid"), **fields)

    @cached_property
    def reply(self) -> TypeAdapter[Reply]:
        """The serializer of the function's return type."""
        return TypeAdapter(inspect.signature(self.function).return_annotation)


OPERATIONS: dict[str, Operation] = {}
"""By name, the operations of the modules that have been imported so far."""

_Function = TypeVar("_Function", bound=Callable[..., Reply])


def operation(
    *,
    name: str | None = None,
    scope: Scope = "local",
    runs: Runs = "anywhere",
    only_if: Mapping[str, Sequence[object]] | None = None,
    tag: str | None = None,
    uses_archive: bool = True,
    brings_news: bool = False,
    reads_chats: bool = False,
    internal: bool = False,
) -> Callable[[_Function], _Function]:
    """Declares `def name(app, caller, *, arguments) -> Reply`, served as `POST /api/name`.

    `Operation` explains the options. The tag is the name of the feature's package, and is given
    only for an operation that was released under another.
    """

    def declare(function: _Function) -> _Function:
        OPERATIONS[name or function.__name__] = Operation(
            function=function,
            scope=scope,
            runs=runs,
            only_if=only_if or {},
            tag=tag or function.__module__.split(".")[-2],
            uses_archive=uses_archive,
            brings_news=brings_news,
            reads_chats=reads_chats,
            is_internal=internal,
        )
        return function

    return declare
