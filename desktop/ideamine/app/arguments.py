"""The types of argument that many operations share, and how such arguments are read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput
from ideamine.base.limits import IDEA_CHARACTERS
from ideamine.ideas.model import LANES, LIVE_LANES, OPEN_LANES, Lane

Limit = Annotated[int, Field(ge=0, le=10**9)]
"""0 means no limit."""

# As long as an idea may be.
Text = Annotated[str, Field(max_length=IDEA_CHARACTERS)]
# A few paragraphs at most.
Words = Annotated[str, Field(max_length=5_000)]
# A short phrase that is not blank.
Topic = Annotated[str, Field(max_length=200, pattern=r"\S")]
Name = Annotated[str, Field(max_length=100)]
Names = Annotated[Sequence[str], Field(max_length=1_000)]

_LANES_BY_FILTER: dict[str, Sequence[Lane]] = {
    "open": OPEN_LANES,
    "all": LIVE_LANES,
    **{lane: (lane,) for lane in LANES},
}


def parse_lane_filter(filter: str) -> Sequence[Lane]:
    """Returns the lanes that a filter stands for: `open`, `all`, or the name of one lane."""
    if filter.lower() not in _LANES_BY_FILTER:
        raise InvalidInput(f"{filter!r} is not a lane. Choose from {', '.join(_LANES_BY_FILTER)}.")
    return _LANES_BY_FILTER[filter.lower()]


def caller_path(path: str, caller: Caller) -> Path:
    """Resolves a path argument. A relative one starts in the caller's folder, not in the app's."""
    if "\0" in path:
        raise InvalidInput("A path cannot hold a NUL character.")
    return Path(caller.folder or Path.home(), os.path.expanduser(path))
