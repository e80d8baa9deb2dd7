"""A memory, with its conversation and its episodes."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Literal

from ideamine.base.secrets import is_masked, masked
from ideamine.base.text import clip
from ideamine.base.validation import Time

Kind = Literal["chat", "context", "brainstorm"]
Tier = Literal["hot", "warm", "cold"]

TEXT_FIELDS = ("title", "summary", "key_points", "next_steps")
"""The text fields that a digest, a model or the user writes."""
DIGEST_VERSION = 1
"""Raising it has every stored chat digested again."""


@dataclass(frozen=True, kw_only=True)
class Memory:
    """An imported chat, or a context or brainstorm that was saved for a later one."""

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
    """The tool that it came from, such as `claude-code`."""
    session: str | None = None
    workspace: str | None = None
    """The folder in which the chat ran. It may be a worktree or a subfolder of `project`."""
    project: str | None = None
    branch: str | None = None
    files: list[str] = field(default_factory=list)
    """The files that the chat edited, relative to the project."""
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
    """Whether it was forgotten only as a duplicate. If its chat goes on, it comes back."""
    redacted: bool = False
    """Whether secrets were masked in it."""
    written_by: Literal["import", "model", "user"] = "import"
    """Who wrote the summary."""
    edited: list[str] = field(default_factory=list)
    """The names of the text fields that the user has edited."""
    digest_version: int = 0
    fingerprint: str | None = None
    """A hash of the conversation. It is set once all turns are stored."""

    @property
    def user_fields(self) -> list[str]:
        """The text fields that the user wrote, which no import and no model replaces."""
        # A saved context is all the user's, as is a chat whose edits were not recorded by field.
        if self.written_by == "user" and not self.edited:
            return list(TEXT_FIELDS)
        return [name for name in TEXT_FIELDS if name in self.edited]

    @property
    def is_outdated(self) -> bool:
        """Whether it is a chat that an earlier release has digested."""
        return self.kind == "chat" and self.digest_version < DIGEST_VERSION

    @property
    def trace(self) -> str:
        """The one line that is shown for it when it is cold: its title and its gist."""
        candidates = (self.gist, *self.key_points, self.summary)
        gist = next((text for text in candidates if text and text != self.title), "")
        return " — ".join(part for part in (self.title, clip(gist, 140)) if part)

    def without_secrets(self) -> "Memory":
        """Returns it ready to store: masked, with a short title and no empty or repeated items."""
        title = masked(self.title)
        summary = masked(self.summary)
        key_points = _masked_items(self.key_points)
        next_steps = _masked_items(self.next_steps)
        tags = _masked_items(self.tags)
        return replace(
            self,
            title=clip(title, 200),
            summary=summary,
            gist=masked(self.gist),
            redacted=self.redacted or is_masked(title, summary, *key_points, *next_steps, *tags),
            key_points=key_points,
            next_steps=next_steps,
            tags=tags,
        )


@dataclass(frozen=True)
class Turn:
    """One message of a chat's conversation."""

    memory: str
    position: int
    role: Literal["user", "assistant"]
    at: Time | None
    text: str


@dataclass(frozen=True)
class Episode:
    """A part of a chat that can be recalled by itself, such as a prompt with its answer."""

    memory: str
    position: int
    kind: Literal["prompt", "error", "outcome", "commit", "tasks"]
    at: Time
    text: str
    sequel: str = ""
    """How the user refused its answer, or the assistant took it back."""


@dataclass(frozen=True)
class Link:
    """One direction of a link between two memories. Both directions are stored."""

    memory: str
    other: str


def id_for(*origin: str) -> str:
    """Derives an id from a thing's origin, so it is the same for each import on each machine."""
    return hashlib.sha256("\0".join(origin).encode()).hexdigest()[:10]


def _masked_items(texts: list[str]) -> list[str]:
    return [masked(text.strip()) for text in dict.fromkeys(texts) if text.strip()]
