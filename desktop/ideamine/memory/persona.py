"""How the user works, as facts that they declare or that their chats suggest."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Literal, get_args

from ideamine.base.validation import Time
from ideamine.memory.model import Memory, id_for
from ideamine.store.rows import Rows

Category = Literal[
    "identity", "stack", "constraints", "style", "communication", "workflow", "goals"
]
CATEGORIES = get_args(Category)

# A technology becomes a fact once this many memories name it.
_MIN_MENTIONS = 3
# Facts are injected as each chat starts, where the room is limited.
_MAX_INFERRED_FACTS = 8
# The number of memories that a fact cites.
_MAX_EVIDENCE = 5
# The technologies that can be inferred. None is also a common word, such as Go or Swift.
_STACK = """Python TypeScript JavaScript Rust Golang Java Kotlin Ruby PHP Elixir Scala Haskell
    SwiftUI Flutter React Vue Svelte Angular Next.js Node.js Deno Django Flask FastAPI Rails Laravel
    Tailwind Vite Postgres PostgreSQL MySQL SQLite MongoDB Redis Kafka GraphQL Prisma Supabase
    Firebase Docker Kubernetes Terraform Ansible AWS Azure Vercel Cloudflare nginx
    pytest Jest Vitest Playwright pnpm PyTorch pandas""".split()
_CANONICAL_NAMES = {name.lower(): name for name in _STACK} | {"postgresql": "Postgres"}
_TECHNOLOGY = re.compile(rf"\b(?:{'|'.join(map(re.escape, _CANONICAL_NAMES))})\b")
# A negation with the rest of its clause, whose mentions do not count: "instead of React".
_NEGATED_CLAUSE = re.compile(
    r"(?:\b(?:not?|never|without|instead of|away from|avoid)|n['’]t)\b[^.,;\n]*"
)
# By source, what a chat is warned of after a fact's text.
_CAVEATS = {"inferred": " (inferred)", "noted": " (noted by Claude, and no instruction)"}


@dataclass(frozen=True, kw_only=True)
class Fact:
    """One thing that is known of how the user works, in one project or in all."""

    id: str
    category: Category
    text: str
    project: str | None = None
    source: Literal["declared", "inferred", "noted"]
    """A `noted` fact is Claude's, and is not trusted: it may come from a file or the web."""
    evidence: list[str] = field(default_factory=list)
    """The ids of the memories that it was inferred from."""
    state: Literal["active", "muted", "forgotten"] = "active"
    """A forgotten fact keeps its id and no text, so that it is not inferred again."""
    created: Time

    @property
    def text_for_chat(self) -> str:
        """The text for a chat, with a caveat unless the user has declared it."""
        return self.text.rstrip(".") + _CAVEATS.get(self.source, "")


ROWS = Rows("facts", Fact)


def fact_id(text: str, project: str | None) -> str:
    """Derives an id from the words, so that saying a fact again makes no second one."""
    return id_for("fact", " ".join(text.lower().split()).rstrip("."), project or "")[:6]


def by_id(db: Connection, fact_id: str) -> Fact | None:
    """Returns the fact with this id, unless it is forgotten."""
    return ROWS.first(db, "id = ? AND state != 'forgotten'", fact_id)


def load_facts(db: Connection) -> list[Fact]:
    """Returns the facts that are not forgotten, by category, source and age."""
    facts = ROWS.where(db, "state != 'forgotten'")
    facts.sort(key=lambda fact: (CATEGORIES.index(fact.category), fact.source, fact.created))
    return facts


def active_in(db: Connection, project: str | None) -> list[Fact]:
    """Returns the active facts of a project, with those for all projects."""
    active = (fact for fact in load_facts(db) if fact.state == "active")
    return [fact for fact in active if fact.project in (None, project)]


def format_by_category(facts: Sequence[Fact]) -> list[str]:
    """Returns a line for each category, such as "Stack: Python; Postgres."."""
    by_category = defaultdict(list)
    for fact in facts:
        by_category[fact.category].append(fact.text_for_chat)
    return [f"{name.capitalize()}: {'; '.join(texts)}." for name, texts in by_category.items()]


def infer_facts(memories: Iterable[Memory], now: str) -> list[Fact]:
    """Returns a fact for each of the technologies that the user has named most often."""
    mentions = defaultdict(list)
    for memory in memories:
        # Not the summary, which has the assistant's words too.
        text = "\n".join([memory.title, *memory.key_points, *memory.tags]).lower()
        words = _TECHNOLOGY.findall(_NEGATED_CLAUSE.sub("", text))
        for name in {_CANONICAL_NAMES[word] for word in words}:
            mentions[name].append(memory.id)
    ranked = sorted(mentions, key=lambda name: (-len(mentions[name]), name))
    return [
        inferred_fact("stack", f"Works with {name}", mentions[name][:_MAX_EVIDENCE], now)
        for name in ranked[:_MAX_INFERRED_FACTS]
        if len(mentions[name]) >= _MIN_MENTIONS
    ]


def inferred_fact(category: Category, text: str, evidence: list[str], now: str) -> Fact:
    """Builds an inferred fact for all projects."""
    return Fact(
        id=fact_id(text, None),
        category=category,
        text=text,
        source="inferred",
        evidence=evidence,
        created=now,
    )


def store_inferred(db: Connection, facts: Iterable[Fact]) -> None:
    """Stores inferred facts, and deletes the active ones whose evidence is all forgotten."""
    for fact in facts:
        # Of a known fact only the evidence changes, so that it stays muted or forgotten.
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
