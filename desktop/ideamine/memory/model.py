"""A memory, with its conversation and its episodes."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from pydantic import AfterValidator

from ideamine.base.clock import read_time
from ideamine.base.secrets import is_masked, masked
from ideamine.base.text import clip

Kind = Literal["chat", "context", "brainstorm"]
Tier = Literal["hot", "warm", "cold"]

WORDED = ("title", "summary", "key_points", "next_steps")
"""The fields that a digest, a model or the user writes."""
DIGEST_VERSION = 1


def _sound_time(text: str) -> str:
    if not (time := read_time(text)):
        raise ValueError("should be a time like 2026-09-01T09:00:00Z")
    return time


Time = Annotated[str, AfterValidator(_sound_time)]


@dataclass(frozen=True, kw_only=True)
class Memory:
    id: str
    kind: Kind
    title: str
    summary: str = ""
    gist: str = ""
    """The part of a chat's summary that lists and cues show. The user's own words come first."""
    key_points: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    source: str
    session: str | None = None
    workspace: str | None = None
    project: str | None = None
    branch: str | None = None
    files: list[str] = field(default_factory=list)
    """Those that the chat edited, relative to the project."""
    commits: list[str] = field(default_factory=list)
    """Each is its short hash, if git printed it, and its subject."""
    pull_request: str | None = None
    created: Time
    updated: Time
    last_used: Time
    uses: int = 0
    tier: Tier = "hot"
    promoted: Time | None = None
    forgotten: Time | None = None
    collapsed: bool = False
    """Forgotten as a duplicate. If its chat goes on, it is none any more."""
    redacted: bool = False
    written_by: Literal["import", "model", "user"] = "import"
    """Of the summary."""
    edited: list[str] = field(default_factory=list)
    digest_version: int = 0
    fingerprint: str | None = None
    """Of the conversation. It is set once all of that is stored."""

    @property
    def users_own(self) -> list[str]:
        """The fields that no import and no model replaces."""
        is_all = self.written_by == "user" and not self.edited
        return [name for name in WORDED if is_all or name in self.edited]

    @property
    def is_outdated(self) -> bool:
        return self.kind == "chat" and self.digest_version < DIGEST_VERSION

    @property
    def trace(self) -> str:
        """The one line that stands for it when it is cold."""
        parts = (self.gist, *self.key_points, self.summary)
        gist = next((each for each in parts if each and each != self.title), "")
        return " — ".join(filter(None, [self.title, clip(gist, 140)]))

    def without_secrets(self) -> "Memory":
        title, summary = masked(self.title), masked(self.summary)
        points, steps, tags = (
            [masked(text.strip()) for text in dict.fromkeys(texts) if text.strip()]
            for texts in (self.key_points, self.next_steps, self.tags)
        )
        redacted = self.redacted or is_masked(title, summary, *points, *steps, *tags)
        return replace(
            self,
            title=clip(title, 200),
            summary=summary,
            gist=masked(self.gist),
            redacted=redacted,
            key_points=points,
            next_steps=steps,
            tags=tags,
        )


@dataclass(frozen=True)
class Turn:
    memory: str
    position: int
    role: Literal["user", "assistant"]
    at: Time | None
    text: str


@dataclass(frozen=True)
class Episode:
    memory: str
    position: int
    kind: Literal["prompt", "error", "outcome", "commit", "tasks"]
    at: Time
    text: str
    sequel: str = ""
    """How the user refused its answer, or the assistant took it back."""


@dataclass(frozen=True)
class Link:
    memory: str
    other: str


def id_for(*origin: str) -> str:
    """The same for every import of one thing, on every machine."""
    return hashlib.sha256("\0".join(origin).encode()).hexdigest()[:10]
