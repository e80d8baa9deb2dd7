"""Takes chats and other tools' memories in. Doing it again adds only what is new."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cache, partial
from itertools import islice
from pathlib import Path
from sqlite3 import Connection
from tempfile import SpooledTemporaryFile
from typing import Any

from pydantic import ValidationError

from ideamine.app import privacy
from ideamine.app.context import App
from ideamine.app.memory import memory_store, project_notes
from ideamine.base import projects
from ideamine.base.clock import shifted
from ideamine.base.files import signature
from ideamine.base.secrets import is_masked, masked
from ideamine.base.text import count, storable
from ideamine.chats import open_chats, places
from ideamine.chats.chat import Chat
from ideamine.chats.digest import Digest
from ideamine.memory import (
    collections,
    corrections,
    entries,
    forgotten,
    persona,
    relocation,
    reminders,
    table,
)
from ideamine.memory.collections import Collected, Collection
from ideamine.memory.model import DIGEST_VERSION, WORDED, Episode, Memory, Turn, id_for
from ideamine.memory.review import LOOSE_ENDS, LooseEnd

# One transaction, for which a capture waits.
_TURNS_AT_ONCE = 40
_SKIPPED = ("automated", "trivial", "excluded", "forgotten", "of another project", "unreadable")

_RECENT = timedelta(days=14)
_FROM_ONE_CHAT = 3


@dataclass
class Import:
    app: App
    dry_run: bool = False
    project: str | None = None
    """A folder, or its name."""
    limit: int | None = None
    reimport: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    taken: list[str] = field(default_factory=list)
    """The ids of what is new or updated."""

    def __post_init__(self) -> None:
        self._project_of = cache(projects.repository_of)
        self._fading = memory_store.decay_rate(self.app)

    @property
    def is_full(self) -> bool:
        return self.limit is not None and len(self.taken) >= self.limit

    @property
    def report(self) -> str:
        counts = self.counts
        done = ", ".join(f"{counts[each]:,} {each}" for each in ("new", "updated", "unchanged"))
        skipped = ", ".join(f"{counts[each]:,} {each}" for each in _SKIPPED if counts[each])
        lines = [
            f"{'Would import' if self.dry_run else 'Imported'}: {done}.",
            skipped and f"Skipped: {skipped}.",
            counts["torn"] and f"{count(counts['torn'], 'record')} could not be read.",
            counts["masked"] and f"Secrets are masked in {counts['masked']:,}.",
        ]
        return " ".join(str(line) for line in lines if line)

    def take_chats(self, chats: Iterable[Chat]) -> None:
        for chat in chats:
            if self.is_full:
                return
            with self._spool() as spool:
                try:
                    digest = Digest(chat, spool)
                except OSError:  # It has been deleted meanwhile, or is another user's.
                    self.counts["unreadable"] += 1
                    continue
                if not digest.turn_count and chat.unreadable:
                    self.counts["unreadable"] += 1
                elif why := digest.why_skipped:
                    self.counts[why] += 1
                else:
                    self.counts["torn"] += chat.unreadable
                    self._take_chat(digest)

    def take_again(self, known: Memory, chat: Chat, *, is_whole: bool = True) -> bool:
        """False if the chat holds less than is stored of it."""
        with self._spool() as spool:
            digest = Digest(chat, spool)
            memory = replace(self._memory_of(digest), id=known.id)
            if not digest.turn_count or self._is_an_older_copy(memory, digest, known):
                return False
            if not is_whole or not os.path.exists(memory.workspace or ""):
                # Its repository may have moved since, which the stored memory has followed.
                project = known.project if known.workspace != memory.workspace else memory.project
                memory = replace(memory, workspace=known.workspace, project=project)
            self._store_chat(memory, digest, is_whole=is_whole)
        return True

    def _spool(self) -> "SpooledTemporaryFile[str]":
        self.app.home.create()
        return SpooledTemporaryFile(4_000_000, "w+", encoding="ascii", dir=str(self.app.home.state))

    def take_threads(self, threads: Iterable[Any]) -> None:
        """Mind Map's."""
        from ideamine.interop import mindmap

        links = []
        for given in threads:
            try:
                thread = mindmap.Thread.model_validate(given)
            except ValidationError:
                self.counts["unreadable"] += 1
                continue
            memory = thread.as_memory()
            links += [(memory.id, mindmap.memory_id(other)) for other in thread.links]
            self.take_memory(memory)
        if not self.dry_run:
            with self.app.archive.write() as db:
                table.link(db, links)

    def take_collections(self, given: Iterable[Any]) -> None:
        """Mind Map's."""
        from ideamine.interop import mindmap

        for each in given:
            try:
                theirs = mindmap.ThreadCollection.model_validate(each)
            except ValidationError:
                self.counts["torn"] += 1
                continue
            own_id, at = collections.id_of(theirs.name), theirs.created_at
            held = (Collected(own_id, "memory", mindmap.memory_id(i), at) for i in theirs.items)
            if own_id and not self.dry_run:
                with self.app.archive.write() as db:
                    collections.ROWS.add(db, [Collection(own_id, theirs.name, theirs.pinned)])
                    collections.COLLECTED.add(db, held)

    def take_persona(self, given: Iterable[Any]) -> None:
        """Mind Map's."""
        from ideamine.interop import mindmap

        with self.app.archive.read() as db:
            folders = {projects.project_name(folder): folder for folder in table.projects(db)}
        facts = []
        for each in given:
            try:
                facts.append(mindmap.PersonaFact.model_validate(each).as_fact(folders))
            except ValidationError:
                self.counts["torn"] += 1
        if not self.dry_run:
            with self.app.archive.write() as db:
                persona.ROWS.add(db, facts)

    def take_mind(self, folder: Path) -> None:
        from ideamine.interop.mind import Mind

        mind = Mind(
            folder,
            None if folder.parent == Path.home() else self._project_of(str(folder.parent)),
            self.app.clock(),
        )
        mind.read()
        self.counts["torn"] += mind.unread
        with self.app.archive.read() as db:
            known = entries.by_ids(db, [entry.id for entry in mind.entries])
        new = [
            replace(entry, text=masked(entry.text), detail=masked(entry.detail))
            for entry in mind.entries
            if entry.id not in known
        ][: self.limit]
        self.counts.update(new=len(new), unchanged=len(known))
        if not self.dry_run:
            with self.app.archive.write() as db:
                entries.store(db, *new)
                persona.ROWS.add(db, [replace(each, text=masked(each.text)) for each in mind.facts])
                reminders.ROWS.add(
                    db, [replace(each, text=masked(each.text)) for each in mind.reminders]
                )
            project_notes.reconcile(self.app, mind.project)

    def take_memory(self, memory: Memory) -> bool:
        """Whether it is new here, or later than ours."""
        project = memory.project or (memory.workspace and self._project_of(memory.workspace))
        memory = replace(memory.without_secrets(), project=project)
        is_wanted, known = self._look_up(memory)
        if not is_wanted or self.is_full:
            return False
        if known and known.updated >= memory.updated and not self.reimport:
            self.counts["unchanged"] += 1
            return False
        self._count(memory, known)
        if not self.dry_run:
            with self.app.archive.write() as db:
                table.store(
                    db, self._fading.cooled(_with_standing(db, memory, known), self.app.clock())
                )
        return True

    def _take_chat(self, digest: Digest) -> None:
        memory = self._memory_of(digest)
        is_wanted, known = self._look_up(memory)
        if not is_wanted:
            return
        if known and known.fingerprint and not self.reimport:
            is_same = known.fingerprint == digest.fingerprint and known.project == memory.project
            if (is_same and not known.is_outdated) or self._is_an_older_copy(memory, digest, known):
                self.counts["unchanged"] += 1
                return
        self._count(memory, known)
        if not self.dry_run:
            self._store_chat(memory, digest)

    def _is_an_older_copy(self, memory: Memory, digest: Digest, known: Memory) -> bool:
        with self.app.archive.read() as db:
            has_less = digest.turn_count < table.turn_count(db, known.id)
        # A chat of Claude Code's that ends as before may have shed records that it had copied.
        may_shrink = memory.updated == known.updated and memory.source == "claude-code"
        # Or it has them back, since its parent's transcript is gone. Our copy of that is not.
        has_them_back = may_shrink and memory.created < known.created and not known.is_outdated
        return has_them_back or (has_less and memory.updated <= known.updated and not may_shrink)

    def _store_chat(self, memory: Memory, digest: Digest, *, is_whole: bool = True) -> None:
        """Unless it `is_whole`, the digest is of the stored turns, and lacks the commands."""
        archive, now = self.app.archive, self.app.clock()
        with archive.write() as db:
            if table.is_erased(db, memory.id):  # While it was being read.
                return
            table.MEMORIES.add(db, [forgotten.as_marked(db, memory)])
            _settle_former_edits(db, memory.id, digest.chat.title)
        turns = (Turn(memory.id, at, s.role, s.at, s.text) for at, s in enumerate(digest.turns()))
        while is_whole and (batch := list(islice(turns, _TURNS_AT_ONCE))):
            with archive.write() as db:
                if not table.by_id(db, memory.id):  # It has just been erased.
                    return
                table.TURNS.put(db, *batch)
        episodes = [
            Episode(memory.id, m.position, m.kind, m.at or memory.updated, m.text, m.sequel)
            for m in digest.episodes.moments
        ]
        with archive.write() as db:
            if not (known := table.by_id(db, memory.id)):
                return
            if is_whole:
                table.truncate_turns(db, memory.id, digest.turn_count)
                memory = replace(memory, fingerprint=digest.fingerprint)
            else:
                episodes += table.episodes_except_prompts(db, memory.id)
                episodes = [replace(each, position=at) for at, each in enumerate(episodes)]
                memory = replace(memory, commits=known.commits, files=known.files or memory.files)
            table.replace_episodes(db, memory.id, episodes)
            has_gone_on = memory.updated > known.updated and not known.is_outdated
            if known.written_by == "model" and not has_gone_on:
                words: dict[str, Any] = {name: getattr(known, name) for name in WORDED}
                memory = replace(memory, **words, gist="", written_by="model")
            whole = _with_standing(db, memory, known)
            if known.collapsed and has_gone_on:
                whole = replace(whole, forgotten=None, collapsed=False)
            table.store(db, self._fading.cooled(whole, now))
            _take_its_statements_along(db, memory)
        memory_store.record_fingerprints(
            self.app, memory.id, memory.project, memory.updated, "", memory.files
        )
        _keep_loose_ends(self.app, memory, digest.story.put_off)
        self.app.memories.index_a_batch()

    def _memory_of(self, digest: Digest) -> Memory:
        chat, story = digest.chat, digest.story
        started, folder = (
            chat.started or chat.ended or self.app.clock(),
            chat.folder and storable(chat.folder),
        )
        place = places.place_of(digest, folder) if folder else None
        return Memory(
            id=id_for(chat.source, storable(chat.id)),
            kind="chat",
            title=digest.title,
            summary=digest.summary,
            gist=digest.gist,
            key_points=story.key_points,
            next_steps=story.next_steps(),
            source=chat.source,
            session=storable(chat.id),
            workspace=folder,
            project=self._as_last_seen(place.project) if place else None,
            branch=digest.line(chat.branch or "") or None,
            files=list(map(digest.line, place.files if place else ())),
            commits=[" ".join(filter(None, each)) for each in digest.commits],
            pull_request=digest.pull_request,
            created=started,
            updated=chat.ended or started,
            last_used=chat.ended or started,
            redacted=digest.redacted or is_masked(digest.title),
            digest_version=DIGEST_VERSION,
        ).without_secrets()

    def _as_last_seen(self, project: str) -> str:
        """A worktree that is gone may have been seen while it was there."""
        if os.path.exists(project):
            return project
        with self.app.archive.read() as db:
            return relocation.repository_seen_at(db, project) or project

    def _look_up(self, memory: Memory) -> tuple[bool, Memory | None]:
        """Whether it is wanted, and what we have of it."""
        with self.app.archive.read() as db:
            known, is_erased = table.by_id(db, memory.id), table.is_erased(db, memory.id)
        names = (memory.project, projects.project_name(memory.project or "").lower())
        reasons = {
            "forgotten": is_erased,
            "excluded": privacy.is_of_an_excluded_place(self.app, memory),
            "of another project": self.project and self.project not in names,
        }
        if reason := next((name for name, holds in reasons.items() if holds), None):
            self.counts[reason] += 1
        return not reason, known

    def _count(self, memory: Memory, known: Memory | None) -> None:
        self.counts["updated" if known else "new"] += 1
        self.counts["masked"] += memory.redacted
        self.taken.append(memory.id)


def take_in_open_chats(app: App, *, most_bytes: float) -> bool:
    """Whether one that is due was too large."""
    from ideamine.interop.transcripts.claude_code import transcript

    with app.archive.read() as db:
        due = open_chats.due(db)
    for file in (file for file, size in due.items() if size <= most_bytes):
        as_it_was = signature(file)
        Import(app).take_chats([transcript(file, is_kept=partial(is_kept, app))])
        with app.archive.write() as db:
            open_chats.mark_taken(db, file, as_it_was)
        app.needs_embedding.set()
    return any(size > most_bytes for size in due.values())


def is_kept(app: App, session: str) -> bool:
    """Whether a chat of Claude Code's has been taken in, forgotten, or erased for good."""
    memory_id = id_for("claude-code", session)
    with app.archive.read() as db:
        return bool(table.by_id(db, memory_id)) or forgotten.fate_of(db, memory_id) != "kept"


def _settle_former_edits(db: Connection, memory_id: str, own_title: str | None) -> None:
    """While the turns are still those that it was digested from."""
    known = table.by_id(db, memory_id)
    if known and known.is_outdated and known.written_by == "user" and not known.edited:
        before = corrections.unedited(known, list(table.turns(db, known.id)), own_title)
        corrections.note(db, before, known)
        table.store(db, corrections.with_edits(before, replace(known, written_by="import")))


def _take_its_statements_along(db: Connection, chat: Memory) -> None:
    started_in = projects.repository_of(chat.workspace) if chat.workspace else chat.project
    if chat.session and chat.project and started_in and started_in != chat.project:
        relocation.follow_chat(db, chat.session, started_in, chat.project)


def _with_standing(db: Connection, memory: Memory, known: Memory | None) -> Memory:
    """What the user has done with it outlasts an import."""
    if not known:
        return forgotten.as_marked(db, memory)
    return replace(
        corrections.keeping_edits(memory, known, corrections.of_memory(db, known.id)),
        fingerprint=memory.fingerprint or known.fingerprint,
        tags=list(dict.fromkeys([*known.tags, *memory.tags])),
        last_used=max(known.last_used, memory.last_used),
        uses=max(known.uses, memory.uses),
        promoted=known.promoted or memory.promoted,
        forgotten=known.forgotten,
        collapsed=known.collapsed,
    )


def _keep_loose_ends(app: App, chat: Memory, put_off: Iterable[str]) -> None:
    """The last few, since a long chat often gets to what it put off early."""
    if app.settings.is_on("loose_ends") and chat.updated > shifted(app.clock(), -_RECENT):
        ends = [LooseEnd(id_for(chat.id, t)[:8], chat.id, t, chat.updated) for t in put_off]
        with app.archive.write() as db:
            LOOSE_ENDS.add(db, ends[-_FROM_ONE_CHAT:] if table.by_id(db, chat.id) else ())
