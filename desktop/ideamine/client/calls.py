"""What the generated client in `operations.py` is built on."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, TypeVar, cast

from ideamine.base.caller import Caller

if TYPE_CHECKING:
    from ideamine.app.operation import Runs

Call = Callable[[str, Mapping[str, Any], Caller], dict[str, Any]]
"""Runs a named operation, in this process or in the owner, and returns its reply."""

OMITTED: Any = ...
"""Passing this is the same as leaving the argument out: the operation's own default applies."""

_Method = TypeVar("_Method", bound=Callable[..., object])


class Reply(TypedDict):
    """The part that every reply has."""

    message: str


class Route(NamedTuple):
    """Where an operation is declared, and which process runs it. See `app.operation.Runs`."""

    module: str
    runs: "Runs"
    only_if: Mapping[str, Sequence[object]]

    def runs_with(self, arguments: Mapping[str, Any]) -> "Runs":
        """Returns which process runs a call that has these arguments."""
        if all(arguments.get(name) in values for name, values in self.only_if.items()):
            return self.runs
        return "anywhere"


ROUTES: dict[str, Route] = {}
"""By operation name. `stub` fills it as `operations.py` loads."""


class OperationsBase:
    """Sends each method's operation through `call`.

    `make_caller` is asked anew for each, because calls with one change id are applied only once.
    """

    def __init__(self, call: Call, make_caller: Callable[[], Caller]) -> None:
        self._call = call
        self._make_caller = make_caller


def stub(
    module: str, runs: "Runs" = "anywhere", only_if: Mapping[str, Sequence[object]] | None = None
) -> Callable[[_Method], _Method]:
    """Makes a bare signature call the operation of its name, which `app.<module>` declares."""

    def implement(signature: _Method) -> _Method:
        name = signature.__name__.removesuffix("_")  # `import` is a keyword.
        ROUTES[name] = Route(f"ideamine.app.{module}", runs, only_if or {})

        # The operation checks the arguments, so that its errors read the same in every adapter.
        def method(self: OperationsBase, /, **arguments: object) -> dict[str, Any]:
            sent = {key: value for key, value in arguments.items() if value is not OMITTED}
            return self._call(name, sent, self._make_caller())

        method.__name__ = name
        return cast(_Method, method)

    return implement
