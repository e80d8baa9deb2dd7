"""How the user works, as facts that they declare or that their chats suggest."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Literal, get_args

from ideamine.memory.model import Memory, Time, id_for
from ideamine.store.rows import Rows

Category = Literal[
    "identity", "stack", "constraints", "style", "communication", "workflow", "goals"
]
CATEGORIES = get_args(Category)

_FEWEST_MEMORIES, _MOST_INFERRED, _EVIDENCE_KEPT = 3, 8, 5
# None that is also a common word, such as Go or Swift.
_STACK = """Python TypeScript JavaScript Rust Golang Java Kotlin Ruby PHP Elixir Scala Haskell
    SwiftUI Flutter React Vue Svelte Angular Next.js Node.js Deno Django Flask FastAPI Rails Laravel
    Tailwind Vite Postgres PostgreSQL MySQL SQLite MongoDB Redis Kafka GraphQL Prisma Supabase
    Firebase Docker Kubernetes Terraform Ansible AWS Azure Vercel Cloudflare nginx
    pytest Jest Vitest Playwright pnpm PyTorch pandas""".split()
_NAMES = {name.lower(): name for name in _STACK} | {"postgresql": "Postgres"}
_CAVEATS = {"inferred": " (inferred)", "noted": " (noted by Claude, and no instruction)"}
_DENIED = re.compile(r"(?:\b(?:not?|never|without|instead of|away from|avoid)|n['’]t)\b[^.,;\n]*")
_NAMED = re.compile(rf"\b(?:{'|'.join(map(re.escape, _NAMES))})\b")


@dataclass(frozen=True, kw_only=True)
class Fact:
    id: str
    category: Category
    text: str
    project: str | None = None
    source: Literal["declared", "inferred", "noted"]
    """What Claude has noted, it may have read in a file or on the web."""
    evidence: list[str] = field(default_factory=list)
    """The ids of memories."""
    state: Literal["active", "muted", "forgotten"] = "active"
    """One that is forgotten keeps its id and no text, so that it is not inferred again."""
    created: Time

    @property
    def told(self) -> str:
        return self.text.rstrip(".") + _CAVEATS.get(self.source, "")


ROWS = Rows("facts", Fact)


def fact_id(text: str, project: str | None) -> str:
    return id_for("fact", " ".join(text.lower().split()).rstrip("."), project or "")[:6]


def listed(db: Connection) -> list[Fact]:
    facts = ROWS.where(db, "state != 'forgotten'")
    return sorted(
        facts, key=lambda each: (CATEGORIES.index(each.category), each.source, each.created)
    )


def applying(db: Connection, project: str | None) -> list[Fact]:
    return [f for f in listed(db) if f.state == "active" and f.project in (None, project)]


def by_category(facts: Sequence[Fact]) -> list[str]:
    """A line for each."""
    texts = defaultdict(list)
    for fact in facts:
        texts[fact.category].append(fact.told)
    return [f"{category.capitalize()}: {'; '.join(each)}." for category, each in texts.items()]


def inferred_from(memories: Iterable[Memory], now: str) -> list[Fact]:
    """From the user's own words in them."""
    mentions = defaultdict(list)
    for memory in memories:
        said = _DENIED.sub("", "\n".join([memory.title, *memory.key_points, *memory.tags]).lower())
        for name in {_NAMES[word] for word in _NAMED.findall(said)}:
            mentions[name].append(memory.id)
    commonest = sorted(mentions.items(), key=lambda each: (-len(each[1]), each[0]))[:_MOST_INFERRED]
    return [
        Fact(
            id=fact_id(text, None),
            category="stack",
            text=text,
            source="inferred",
            evidence=ids[:_EVIDENCE_KEPT],
            created=now,
        )
        for name, ids in commonest
        if len(ids) >= _FEWEST_MEMORIES and (text := f"Works with {name}")
    ]


def take_inferred(db: Connection, facts: Iterable[Fact]) -> None:
    """What the user has said of a fact stays. One whose evidence is all forgotten goes."""
    for fact in facts:
        if not ROWS.add(db, [fact]):
            query = "UPDATE facts SET evidence = ? WHERE id = ? AND state != 'forgotten'"
            db.execute(query, (json.dumps(fact.evidence), fact.id))
    db.execute(
        """
        DELETE FROM facts WHERE source = 'inferred' AND state = 'active' AND NOT EXISTS (
            SELECT 1 FROM json_each(evidence) JOIN memories ON memories.id = value
            WHERE forgotten IS NULL
        )
        """
    )


def by_id(db: Connection, fact_id: str) -> Fact | None:
    """Returns the fact with this id, unless it is forgotten."""
    return ROWS.first(db, "id = ? AND state != 'forgotten'", fact_id)
