"""A collection of texts that are ranked by their best passage, as notes and chats are."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from ideamine.base.text import clip
from ideamine.search.chunks import spans
from ideamine.search.index import IN_LIST, Collection, content_hash
from ideamine.search.words import stems, terms

# Each chunk starts with its title and heading, which must leave room for the passage.
_MAX_HEADER_CHARACTERS = 160
_MAX_SECTION_CHARACTERS_SHOWN = 20_000


class Section(NamedTuple):
    heading: str
    text: str


class _Chunk(NamedTuple):
    section: int
    start: int
    """Where its passage starts in the section's text."""
    text: str
    """A line of header, and the passage."""
    stems: list[str]


@dataclass(frozen=True)
class LongText:
    """A document as it is given to the index."""

    key: str
    title: str
    day: date
    sections: Sequence[Section]
    """At least one."""
    labels: Sequence[str] = ()
    """Other names and tags. They are indexed with its first passage."""
    former_key: str | None = None
    """The key that it had before a move, whose vectors it can reuse."""
    passage_words: int = 45

    @cached_property
    def chunks(self) -> list[_Chunk]:
        """Its passages. An empty section has one too, so that its heading can be found."""
        chunks = []
        labels = self.labels
        for number, (heading, text) in enumerate(self.sections):
            # A heading that repeats the title is given once.
            names = dict.fromkeys(name for name in (self.title, heading) if name)
            header = clip(" › ".join(names), _MAX_HEADER_CHARACTERS)
            for start, end in spans(text, self.passage_words) or [(0, 0)]:
                chunk_text = f"{header}\n{text[start:end]}"
                chunk_stems = stems(terms("\n".join([chunk_text, *labels])))
                chunks.append(_Chunk(number, start, chunk_text, chunk_stems))
                labels = ()
        return chunks

    @cached_property
    def words(self) -> str:
        """Its distinct terms, sorted and joined by spaces."""
        texts = [self.title, *self.labels]
        for section in self.sections:
            texts += [section.heading, section.text]
        return " ".join(sorted(set(terms("\n".join(texts)))))

    def prepare(self) -> None:
        """Cuts and stems the text now, so that this slow part is not done inside a transaction."""
        _ = self.chunks, self.words


@dataclass(frozen=True)
class Passage:
    """A chunk as it is shown: without its header."""

    key: str
    heading: str
    text: str


class LongTexts(Collection[LongText]):
    """Stores long texts as sections and passages."""

    own_schema = Path(__file__).with_name("long_texts.sql")

    def advance(
        self, start: str, end: str, keys: Iterable[str], documents: Sequence[LongText]
    ) -> None:
        """Prepares the documents before the write lock is taken, and then stores them."""
        for document in documents:
            document.prepare()
        super().advance(start, end, keys, documents)

    def store(self, db: Connection, document: LongText) -> None:
        """Stores a document, unless it is there unchanged."""
        name = self.name
        day = document.day.toordinal()
        digest = content_hash([document.title, day, document.sections, document.labels])
        if self._is_stored(db, document.key, digest):
            return
        vectors = self._vectors_by_text(db, document.former_key or document.key)
        self.remove(db, [document.key])

        chunks = document.chunks
        lengths = bytes(min(len(chunk.stems), 255) for chunk in chunks)
        # The chunks refer to the document, so the first one's id can be filled in only after.
        (document_id,) = db.execute(
            f"INSERT INTO {name}_documents VALUES (NULL, ?, ?, ?, 0, ?) RETURNING id",
            (document.key, digest, day, lengths),
        ).fetchone()
        chunk_ids = self._add_chunks(db, document_id, [chunk.text for chunk in chunks], vectors)
        db.execute(
            f"UPDATE {name}_documents SET first_chunk = ? WHERE id = ?", (chunk_ids[0], document_id)
        )
        db.execute(f"INSERT INTO {name}_wordlists VALUES (?, ?)", (document_id, document.words))

        insert_section = f"INSERT INTO {name}_sections VALUES (NULL, ?, ?, ?)"
        section_ids = [
            db.execute(insert_section, (document_id, heading, text)).lastrowid
            for heading, text in document.sections
        ]
        db.executemany(
            f"INSERT INTO {name}_passages VALUES (?, ?, ?, ?)",
            [
                (chunk_id, section_ids[chunk.section], chunk.start, " ".join(chunk.stems))
                for chunk_id, chunk in zip(chunk_ids, chunks, strict=True)
            ],
        )

    def version(self, db: Connection) -> str:
        """Returns a token that changes whenever a document is added, changed or removed."""
        added, removed = db.execute(f"SELECT * FROM {self.name}_version").fetchone()
        return f"{self.generation(db)} {added} {removed}"

    def keys_with_prefix(self, db: Connection, prefix: str) -> list[str]:
        """Returns the keys that start with `prefix`."""
        # A range can use the index of the keys, and has no wildcards to escape.
        query = f"SELECT key FROM {self.name}_documents WHERE key >= ? AND key < ?"
        return [key for (key,) in db.execute(query, (prefix, f"{prefix}\uffff"))]

    def passages(self, db: Connection, chunks: Sequence[int]) -> dict[int, Passage]:
        """Returns the passages of these chunks, by chunk id."""
        query = f"""
            SELECT chunks.id, key, heading, chunks.text FROM {self.name}_chunks AS chunks
            JOIN {self.name}_passages AS passages USING (id)
            JOIN {self.name}_sections AS sections ON sections.id = section
            JOIN {self.name}_documents AS documents ON documents.id = chunks.document
            WHERE chunks.id {IN_LIST}
        """
        return {
            chunk: Passage(key, heading, text.partition("\n")[2])
            for chunk, key, heading, text in db.execute(query, (json.dumps(chunks),))
        }

    def chunk_texts(self, db: Connection, chunks: Sequence[int]) -> dict[int, str]:
        """Returns what a model reads of these chunks: the header and the passage."""
        query = f"SELECT id, text FROM {self.name}_chunks WHERE id {IN_LIST}"
        return dict(db.execute(query, (json.dumps(chunks),)).fetchall())

    def section_around(self, db: Connection, chunk: int) -> str:
        """Returns a passage's section, or the part around the passage if that is very long."""
        query = f"""
            SELECT text, start FROM {self.name}_passages AS passages
            JOIN {self.name}_sections AS sections ON sections.id = section WHERE passages.id = ?
        """
        text, passage_start = db.execute(query, (chunk,)).fetchone()
        length = _MAX_SECTION_CHARACTERS_SHOWN
        start = max(0, min(passage_start - length // 2, len(text) - length))
        excerpt: str = text[start : start + length]
        if start > 0:
            excerpt = f"…{excerpt}"
        if start + length < len(text):
            excerpt = f"{excerpt}…"
        return excerpt

    def word_set(self, db: Connection, key: str) -> set[str]:
        """Returns a document's distinct terms."""
        query = f"""
            SELECT words FROM {self.name}_wordlists JOIN {self.name}_documents USING (id)
            WHERE key = ?
        """
        return {word for (words,) in db.execute(query, (key,)) for word in words.split()}
