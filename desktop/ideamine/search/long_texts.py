"""A collection of texts that are found by their best passage, as notes and chats are."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from ideamine.base.text import clip
from ideamine.search.chunks import spans
from ideamine.search.index import IN_LIST, Collection, digest_of
from ideamine.search.words import stems, terms

_HEADER_CHARACTERS = 160
_LONGEST_SECTION_SHOWN = 20_000


class Section(NamedTuple):
    heading: str
    text: str


class _Cut(NamedTuple):
    section: int
    start: int
    chunk: str
    stems: list[str]


@dataclass(frozen=True)
class LongText:
    key: str
    title: str
    day: date
    sections: Sequence[Section]
    """At least one."""
    labels: Sequence[str] = ()
    """Other names and tags. They find its first passage."""
    former_key: str | None = None
    """Where it has moved from, with its vectors."""
    passage_words: int = 45

    @cached_property
    def cuts(self) -> list[_Cut]:
        return list(self._cuts())

    @cached_property
    def words(self) -> str:
        every = [self.title, *self.labels, *(part for each in self.sections for part in each)]
        return " ".join(sorted(set(terms("\n".join(every)))))

    def prepare(self) -> None:
        """Does the slow part now, and not inside a transaction."""
        _ = self.cuts, self.words

    def _cuts(self) -> Iterator[_Cut]:
        labels = self.labels
        for number, (heading, text) in enumerate(self.sections):
            names = dict.fromkeys(filter(None, [self.title, heading]))
            header = clip(" › ".join(names), _HEADER_CHARACTERS)
            for start, end in spans(text, self.passage_words) or [(0, 0)]:
                chunk = f"{header}\n{text[start:end]}"
                yield _Cut(number, start, chunk, stems(terms("\n".join([chunk, *labels]))))
                labels = ()


@dataclass(frozen=True)
class Passage:
    key: str
    heading: str
    text: str


class LongTexts(Collection[LongText]):
    own_schema = Path(__file__).with_name("long_texts.sql")

    def store(self, db: Connection, document: LongText) -> None:
        name, key, day = self.name, document.key, document.day.toordinal()
        digest = digest_of([document.title, day, document.sections, document.labels])
        if self._has(db, key, digest):
            return
        vectors = self.vectors_by_text(db, document.former_key or key)
        self.remove(db, [key])
        cuts = document.cuts
        lengths = bytes(min(len(cut.stems), 255) for cut in cuts)
        (number,) = db.execute(
            f"INSERT INTO {name}_documents VALUES (NULL, ?, ?, ?, 0, ?) RETURNING id",
            (key, digest, day, lengths),
        ).fetchone()
        chunks = self._add_chunks(db, number, [cut.chunk for cut in cuts], vectors)
        db.execute(f"UPDATE {name}_documents SET first_chunk = ? WHERE id = ?", (chunks[0], number))
        db.execute(f"INSERT INTO {name}_wordlists VALUES (?, ?)", (number, document.words))
        sections = [
            db.execute(f"INSERT INTO {name}_sections VALUES (NULL, ?, ?, ?)", (number, *each))
            for each in document.sections
        ]
        db.executemany(
            f"INSERT INTO {name}_passages VALUES (?, ?, ?, ?)",
            [
                (chunk, sections[cut.section].lastrowid, cut.start, " ".join(cut.stems))
                for chunk, cut in zip(chunks, cuts, strict=True)
            ],
        )

    def version(self, db: Connection) -> str:
        added, removed = db.execute(f"SELECT * FROM {self.name}_version").fetchone()
        return f"{self.generation(db)} {added} {removed}"

    def keys_from(self, db: Connection, prefix: str) -> list[str]:
        query = f"SELECT key FROM {self.name}_documents WHERE key >= ? AND key < ?"
        return [key for (key,) in db.execute(query, (prefix, f"{prefix}\uffff"))]

    def passages(self, db: Connection, chunks: Sequence[int]) -> dict[int, Passage]:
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

    def section_around(self, db: Connection, chunk: int) -> str:
        """Of a section as long as a book, only the part around the passage."""
        query = f"""
            SELECT text, start FROM {self.name}_passages AS passages
            JOIN {self.name}_sections AS sections ON sections.id = section WHERE passages.id = ?
        """
        text, start = db.execute(query, (chunk,)).fetchone()
        first = max(0, min(start - _LONGEST_SECTION_SHOWN // 2, len(text) - _LONGEST_SECTION_SHOWN))
        end = first + _LONGEST_SECTION_SHOWN
        return f"{'…' * bool(first)}{text[first:end]}{'…' * (end < len(text))}"

    def words_of(self, db: Connection, key: str) -> set[str]:
        query = f"""
            SELECT words FROM {self.name}_wordlists JOIN {self.name}_documents USING (id)
            WHERE key = ?
        """
        return {word for (words,) in db.execute(query, (key,)) for word in words.split()}
