"""Makes one model call: builds its request, parses its answer, and says what it cost."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from ideamine.app.context import App
from ideamine.base import resources
from ideamine.base.files import read_text
from ideamine.base.secrets import masked_data
from ideamine.models.gateway import Purpose, Result
from ideamine.models.runner import Answer, ModelFailure, Request

_Shape = TypeVar("_Shape")


# The base of the classes that describe a model's answer. It has no docstring, since a class's
# docstring is sent to the model in its schema.
class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Spending(Protocol):
    """The tokens and the cost of one call, or of several together."""

    @property
    def input_tokens(self) -> int: ...
    @property
    def output_tokens(self) -> int: ...
    @property
    def cost(self) -> float: ...
    @property
    def estimated(self) -> bool: ...


def ask(
    app: App,
    prompt: str,
    data: object,
    shape: type[_Shape],
    is_cancelled: Callable[[], bool],
    *,
    purpose: Purpose = "memory",
    background: bool = False,
    jpegs: Sequence[bytes] = (),
) -> Result[_Shape]:
    """Asks a model about `data`, with the instructions named `prompt`, and parses its answer.

    `shape` is a Shape or a dataclass. Raises ModelFailure if the answer does not fit it.
    """
    adapter = TypeAdapter(shape)

    def parse(answer: Answer) -> _Shape:
        with suppress(ValidationError):
            return adapter.validate_python(answer.as_json())
        problem = "The model's answer is not in the form that was asked for, so nothing changed."
        raise ModelFailure(problem, "bad_output", answer.usage)

    request = Request(
        system=load_instructions(prompt),
        prompt=as_data(data),
        schema=adapter.json_schema(),
        jpegs=jpegs,
        is_cancelled=is_cancelled,
    )
    # In the ledger, all prompts of one folder count under that folder's name.
    booked_as = prompt.partition("/")[0]
    return app.models.call(purpose, request, parse, booked_as=booked_as, background=background)


def load_instructions(name: str) -> str:
    """Returns the text of `prompts/NAME.md`. One in a subfolder starts with its `common.md`."""
    text = read_text(resources.PROMPTS / f"{name}.md")
    folder, _, _ = name.rpartition("/")
    if not folder:
        return text
    return read_text(resources.PROMPTS / folder / "common.md") + text


def as_data(value: object) -> str:
    """Returns data for a model as JSON, with its secrets masked.

    JSON serves as the fence around the data, since no text inside can end it.
    """
    return json.dumps(masked_data(value), ensure_ascii=False, separators=(",", ":"))


def format_spending(spending: Spending) -> str:
    """Formats tokens and cost, as in `1,200 tokens in, 80 out, estimated $0.0016`."""
    cost = f"${spending.cost:.4f}"
    if spending.estimated:
        cost = f"estimated {cost}"
    return f"{spending.input_tokens:,} tokens in, {spending.output_tokens:,} out, {cost}"
