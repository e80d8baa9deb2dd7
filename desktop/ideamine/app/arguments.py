"""The types of argument and reply that many operations share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ideamine.app.operation import Reply
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput
from ideamine.base.limits import IDEA_CHARACTERS
from ideamine.ideas.model import LANES, LIVE_LANES, OPEN_LANES, Lane
from ideamine.notes.tree import Node

Limit = Annotated[int, Field(ge=0, le=10**9)]
"""0 means no limit."""

Text = Annotated[str, Field(max_length=IDEA_CHARACTERS)]
Words = Annotated[str, Field(max_length=5_000)]
Topic = Annotated[str, Field(max_length=200, pattern=r"\S")]
Name = Annotated[str, Field(max_length=100)]
Names = Annotated[Sequence[str], Field(max_length=1_000)]

_FILTERS: dict[str, Sequence[Lane]] = {
    "open": OPEN_LANES,
    "all": LIVE_LANES,
    **{lane: (lane,) for lane in LANES},
}


def lanes_named(filter: str) -> Sequence[Lane]:
    if filter.lower() not in _FILTERS:
        raise InvalidInput(f"{filter!r} is not a lane. Choose from {', '.join(_FILTERS)}.")
    return _FILTERS[filter.lower()]


def caller_path(path: str, caller: Caller) -> Path:
    """A relative one starts in the caller's folder, wherever the app was started."""
    if "\0" in path:
        raise InvalidInput("A path cannot hold a NUL character.")
    return Path(caller.folder or Path.home(), os.path.expanduser(path))


@dataclass(frozen=True, kw_only=True)
class Document(Reply):
    """The message is the Markdown."""

    tree: list[Node | str] = field(default_factory=list)
    """The same for a page, if it was asked for as `formatted`."""


def tree_of(markdown: str, formatted: bool) -> list[Node | str]:
    if not formatted:
        return []
    from ideamine.notes import reader

    return reader.tree(markdown, lambda target: None)
