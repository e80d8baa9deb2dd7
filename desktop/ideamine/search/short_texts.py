"""A collection of texts that are found whole, as ideas are, and also by their very words."""

import json
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from ideamine.search.index import Collection, digest_of
from ideamine.search.words import fold, key_words, terms

# These bound the work of one lookup, whatever the size of the index or of the text.
_MOST_CANDIDATES = 100
_MOST_GROUPS = 24
_MOST_PARTS = 64


@dataclass(frozen=True)
class ShortText:
    key: str
    title: str
    body: str
    """All that a search should find, the title included."""
    topic: str
    """The part whose words are compared with those of other texts."""
    chunks: Sequence[str]
    """What is embedded. The first stands for the whole."""


class ShortTexts(Collection[ShortText]):
    own_schema = Path(__file__).with_name("short_texts.sql")

    def holding(self, db: Connection, query: str) -> list[int]:
        """The documents that hold every part of `query`, also inside a word, the newest first."""
        # The longest is the likeliest to be missing, which spares the search for the others.
        parts = sorted(fold(query).encode().split()[:_MOST_PARTS], key=len, reverse=True)
        condition = " AND ".join("instr(body, ?)" for _ in parts) or "0"
        rows = db.execute(
            f"SELECT json_group_array(id) FROM {self.name}_bodies WHERE {condition}", parts
        )
        return sorted(json.loads(rows.fetchone()[0]), reverse=True)

    def containing(self, query: str) -> list[str]:
        with self.index.read() as db:
            found = self.holding(db, query)
            keys = self.keys(db, found)
        return [keys[document] for document in found]

    def overlapping(self, words: frozenset[str], share: float) -> dict[str, frozenset[str]]:
        """Recent documents that may hold `share` of `words`, each with its own words.

        A document that lacks at most n of the words holds one of n + 1 groups of them in full,
        and FTS5 finds whole groups far faster than it counts single words.
        """
        quoted = [f'"{word}"' for word in sorted(words)]
        group_count = len(quoted) - math.ceil(len(quoted) * share) + 1
        groups = [quoted[start::group_count] for start in range(min(group_count, _MOST_GROUPS))]
        any_group = " OR ".join(f"({' AND '.join(group)})" for group in groups)
        # Common words can fill the first list, and must not hide an old copy with the same words.
        documents, topics = f"{self.name}_documents", f"{self.name}_topics"
        query = f"""
            SELECT key, words FROM {documents} WHERE id IN (
                SELECT * FROM (SELECT rowid FROM {topics}(:any) ORDER BY rowid DESC LIMIT :n)
                UNION SELECT * FROM
                (SELECT id FROM {documents} WHERE fingerprint = :same ORDER BY id DESC LIMIT :n)
            ) ORDER BY id
        """
        values = {"any": any_group, "same": _stored(words)[1], "n": _MOST_CANDIDATES}
        with self.index.read() as db:
            rows = db.execute(query, values).fetchall()
        return {key: frozenset(text.split()) for key, text in rows}

    def store(self, db: Connection, document: ShortText) -> None:
        name, key = self.name, document.key
        digest = digest_of([document.title, document.body, document.topic, document.chunks])
        if self._has(db, key, digest):
            return
        vectors = self.vectors_by_text(db, key)
        self.remove(db, [key])
        searched = (" ".join(terms(text)) for text in (document.title, document.body))
        (number,) = db.execute(
            f"INSERT INTO {name}_documents VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id",
            (key, digest, *_stored(key_words(document.topic)), *searched),
        ).fetchone()
        body = fold(document.body).encode()
        db.execute(f"INSERT INTO {name}_bodies VALUES (?, ?)", (number, body))
        self._add_chunks(db, number, document.chunks, vectors)


def _stored(words: frozenset[str]) -> tuple[str, int]:
    text = " ".join(sorted(words))
    return text, zlib.crc32(text.encode())
