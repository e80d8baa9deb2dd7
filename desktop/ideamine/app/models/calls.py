"""Asks a model for an answer of a given shape, with one of the texts in `prompts/`."""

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


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


def instructions(name: str) -> str:
    """One in a folder starts with what that folder's have in common."""
    folder, _, _ = name.rpartition("/")
    parts = [f"{folder}/common", name] if folder else [name]
    return "".join(read_text(resources.PROMPTS / f"{each}.md") for each in parts)


def as_data(value: object) -> str:
    """Data for a model, with its secrets masked. JSON is the fence: no text inside can end it."""
    return json.dumps(masked_data(value), ensure_ascii=False, separators=(",", ":"))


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
    """`shape` is a Shape or a dataclass."""
    adapter = TypeAdapter(shape)

    def read(answer: Answer) -> _Shape:
        with suppress(ValidationError):
            return adapter.validate_python(answer.as_json())
        problem = "The model's answer is not in the form that was asked for, so nothing changed."
        raise ModelFailure(problem, "bad_output", answer.usage)

    request = Request(
        system=instructions(prompt),
        prompt=as_data(data),
        schema=adapter.json_schema(),
        jpegs=jpegs,
        is_cancelled=is_cancelled,
    )
    booked_as = prompt.partition("/")[0]
    return app.models.call(purpose, request, read, booked_as=booked_as, background=background)


class Spending(Protocol):
    @property
    def input_tokens(self) -> int: ...
    @property
    def output_tokens(self) -> int: ...
    @property
    def cost(self) -> float: ...
    @property
    def estimated(self) -> bool: ...


def spent(spending: Spending) -> str:
    tokens = f"{spending.input_tokens:,} tokens in, {spending.output_tokens:,} out"
    return f"{tokens}, {'estimated ' if spending.estimated else ''}${spending.cost:.4f}"
