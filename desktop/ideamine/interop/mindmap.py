"""Reads Mind Map's threads, persona and collections, from its folder or its passport."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from ideamine.base.errors import NotFound
from ideamine.base.secrets import masked
from ideamine.base.text import parse_json
from ideamine.base.validation import Time
from ideamine.memory.model import Memory, id_for
from ideamine.memory.persona import Category, Fact, fact_id

PASSPORT_FORMAT = "mindmap-passport"

# A count from a file is capped, so that it always fits in an SQLite integer.
_MAX_USES = 2**31
# A fact that Mind Map is less sure of is imported as muted.
_MIN_CONFIDENCE = 0.5
_PREFIX_BY_POLARITY = {"prefer": "Prefers ", "avoid": "Avoids "}


class Thread(BaseModel):
    """Mind Map's equivalent of a memory."""

    model_config = ConfigDict(alias_generator=to_camel)

    id: str
    title: str
    summary: str = ""
    key_points: list[str] = []
    next_steps: list[str] = []
    tags: list[str] = []
    links: list[str] = []
    source: str = "mindmap"
    status: str = "captured"
    kind: str | None = None
    workspace: str | None = None
    created_at: Time
    updated_at: Time | None = None
    last_accessed_at: Time | None = None
    promoted_at: Time | None = None
    archived_at: Time | None = None
    access_count: int = 0
    redacted: bool = False

    def as_memory(self) -> Memory:
        updated = self.updated_at or self.created_at
        return Memory(
            id=memory_id(self.id),
            kind="brainstorm" if self.kind == "brainstorm" else "context",
            title=self.title,
            summary=self.summary,
            key_points=self.key_points,
            next_steps=self.next_steps,
            tags=self.tags,
            source=self.source,
            workspace=self.workspace,
            created=self.created_at,
            updated=updated,
            last_used=self.last_accessed_at or updated,
            uses=min(max(self.access_count, 0), _MAX_USES),
            promoted=(self.promoted_at or updated) if self.status == "promoted" else None,
            forgotten=(self.archived_at or updated) if self.status == "archived" else None,
            redacted=self.redacted,
        )


class PersonaFact(BaseModel):
    """A fact about the user, in Mind Map's form."""

    model_config = ConfigDict(alias_generator=to_camel)

    category: Category
    text: str
    polarity: str = "fact"
    source: str = "declared"
    confidence: float = 1
    scope: str = "global"
    evidence: list[str] = []
    status: str = "active"
    created_at: Time

    def as_fact(self, projects: Mapping[str, str]) -> Fact:
        """Converts it to our fact. `projects` maps names, which are all it has, to folders."""
        name = "" if self.scope == "global" else self.scope.removeprefix("project:")
        text = masked(_PREFIX_BY_POLARITY.get(self.polarity, "") + self.text)
        # The fact of an unknown project becomes a global one, so its text has to name the project.
        if name and name not in projects:
            text += f" (in {name})"
        is_active = self.status == "active" and self.confidence >= _MIN_CONFIDENCE
        return Fact(
            id=fact_id(text, projects.get(name)),
            category=self.category,
            text=text,
            project=projects.get(name),
            source="inferred" if self.source == "inferred" else "declared",
            evidence=list(map(memory_id, self.evidence)),
            state="active" if is_active else "muted",
            created=self.created_at,
        )


class ThreadCollection(BaseModel):
    """A named list of thread ids."""

    model_config = ConfigDict(alias_generator=to_camel)

    name: str
    pinned: bool = True
    created_at: Time
    items: list[str] = []


def memory_id(thread_id: str) -> str:
    """Returns the id of the memory that a thread becomes, which is the same on every import."""
    return id_for("mindmap", thread_id)


def threads_in(folder: Path) -> Iterator[Any]:
    """Yields the parsed JSON of each thread in a folder, or None for a file that is no JSON."""
    if not (files := sorted(folder.glob("threads/*.json"))):
        raise NotFound(f"{folder} has no threads. Give Mind Map's folder, or its passport.")
    for file in files:
        try:
            yield parse_json(file.read_bytes())
        except ValueError:
            yield None
