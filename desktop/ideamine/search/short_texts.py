"""A collection of texts that are ranked whole, as ideas are, and can be matched by substring."""

import json
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from ideamine.search.index import Collection, content_hash
from ideamine.search.words import fold, key_words, terms

# These bound the work of one lookup, whatever the size of the index or of the text.
_MAX_CANDIDATES = 100
_MAX_WORD_GROUPS = 24
_MAX_SUBSTRINGS = 64


@dataclass(frozen=True)
class ShortText:
    """A document as it is given to the index."""

    key: str
    title: str
    body: str
    """All that a search should find, the title included."""
    topic: str
    """The part whose words are compared with those of other texts."""
    chunks: Sequence[str]
    """What is embedded. The first stands for the whole."""


class ShortTexts(Collection[ShortText]):
    """Stores short texts, and looks them up by substring or by shared words."""

    own_schema = Path(__file__).with_name("short_texts.sql")

    def exact_matches(self, db: Connection, query: str) -> list[int]:
        """Returns the documents that have each word of `query` as a substring, the newest first."""
        # The longest is the likeliest to be missing, which spares the search for the others.
        parts = sorted(fold(query).encode().split()[:_MAX_SUBSTRINGS], key=len, reverse=True)
        if not parts:
            return []
        condition = " AND ".join("instr(body, ?)" for _ in parts)
        rows = db.execute(
            f"SELECT json_group_array(id) FROM {self.name}_bodies WHERE {condition}", parts
        )
        return sorted(json.loads(rows.fetchone()[0]), reverse=True)

    def containing(self, query: str) -> list[str]:
        """Returns the keys of the exact matches, the newest first."""
        with self.index.read() as db:
            documents = self.exact_matches(db, query)
            keys = self.keys(db, documents)
        return [keys[document] for document in documents]

    def overlapping(self, words: frozenset[str], share: float) -> dict[str, frozenset[str]]:
        """Returns recent documents that may have `share` of `words`, by key with their own words.

        A document that lacks at most n of the words has one of n + 1 groups of them in full,
        and FTS5 finds whole groups far faster than it counts single words.
        """
        quoted = [f'"{word}"' for word in sorted(words)]
        group_count = len(quoted) - math.ceil(len(quoted) * share) + 1
        starts = range(min(group_count, _MAX_WORD_GROUPS))
        groups = [quoted[start::group_count] for start in starts]
        any_group = " OR ".join(f"({' AND '.join(group)})" for group in groups)
        documents = f"{self.name}_documents"
        topics = f"{self.name}_topics"
        # Common words can fill the first list, and must not hide an old copy with the same words.
        query = f"""
            SELECT key, words FROM {documents} WHERE id IN (
                SELECT * FROM (SELECT rowid FROM {topics}(:any) ORDER BY rowid DESC LIMIT :n)
                UNION SELECT * FROM
                (SELECT id FROM {documents} WHERE fingerprint = :same ORDER BY id DESC LIMIT :n)
            ) ORDER BY id
        """
        values = {"any": any_group, "same": _fingerprint(words), "n": _MAX_CANDIDATES}
        with self.index.read() as db:
            rows = db.execute(query, values).fetchall()
        return {key: frozenset(text.split()) for key, text in rows}

    def store(self, db: Connection, document: ShortText) -> None:
        """Stores a document, unless it is there unchanged."""
        name = self.name
        key = document.key
        digest = content_hash([document.title, document.body, document.topic, document.chunks])
        if self._is_stored(db, key, digest):
            return
        vectors = self._vectors_by_text(db, key)
        self.remove(db, [key])
        words = key_words(document.topic)
        title_terms = " ".join(terms(document.title))
        body_terms = " ".join(terms(document.body))
        (document_id,) = db.execute(
            f"INSERT INTO {name}_documents VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id",
            (key, digest, _join_sorted(words), _fingerprint(words), title_terms, body_terms),
        ).fetchone()
        body = fold(document.body).encode()
        db.execute(f"INSERT INTO {name}_bodies VALUES (?, ?)", (document_id, body))
        self._add_chunks(db, document_id, document.chunks, vectors)


def _join_sorted(words: frozenset[str]) -> str:
    return " ".join(sorted(words))


def _fingerprint(words: frozenset[str]) -> int:
    return zlib.crc32(_join_sorted(words).encode())
