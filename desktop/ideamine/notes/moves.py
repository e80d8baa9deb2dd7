"""Plans to move notes into other folders: checking them, applying them and undoing them."""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import unquote

from ideamine.base.errors import Conflict
from ideamine.base.files import patiently, read_text
from ideamine.base.limits import NOTE_BYTES
from ideamine.notes import names
from ideamine.notes.folder import Folder, is_note
from ideamine.store.rows import Rows

_WIKILINK = re.compile(r"\[\[([^\[\]\n|#]{1,500})[^\[\]\n]{0,500}\]\]")
_ADDRESS = re.compile(
    r"""(?:\]\(|^[ ]{0,3}\[[^\]\n]{1,500}\]:)[ ]*"""
    r"""(?:<([^>\n]{1,500})>|((?:[^\s()]|\([^\s()]{0,99}\)){1,500}))"""
    r"""|\b(?:src|href)=(?:["']([^"'\n]{1,500})|([^\s"'>]{1,500}))""",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Link:
    source: str
    written: str
    is_by_name: bool
    """A wikilink. Any other is a path, which GitHub and most editors follow to the letter."""

    def followed_from(self, note: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(note), self.written))

    @property
    def breaking(self) -> str:
        return f"the link from {self.source} to {self.written} would break"


def links_in(source: str, text: str) -> set[Link]:
    if source.endswith(".canvas"):  # Obsidian's boards name their notes from the vault's root.
        quoted = re.findall(r'"file"\s*:\s*("(?:[^"\\\n]|\\["\\/])*")', text)
        return {Link(source, f"/{json.loads(each, strict=False)}", False) for each in quoted}
    found = {Link(source, name.rstrip("\\ "), True) for name in _WIKILINK.findall(text)}
    addresses = (unquote(re.split(r"[#?]", "".join(parts))[0]) for parts in _ADDRESS.findall(text))
    return found | {Link(source, each, False) for each in addresses if each and ":" not in each}


def refusals_among(
    moves: Mapping[str, str],
    files: Collection[str],
    links: Collection[Link],
    exists: Callable[[str], bool],
) -> dict[str, str]:
    """Why each of some moves cannot be made. All the others can be, together.

    `exists` knows what `files` leaves out: folders, hidden files, and all outside the vault.
    """
    refused = dict(_clashes(moves, files))
    before = _Layout({path: path for path in files})
    for link in links:
        if link.source in moves and not (link.is_by_name or before.target_of(link)):
            place = link.followed_from(link.source)
            if link.followed_from(moves[link.source]) != place and exists(place):
                refused[link.source] = link.breaking
    read = (before.as_meant(link) for link in links)
    working = [(link, target) for link in read if (target := before.target_of(link))]
    while True:  # A note that stays may in turn hold another back.
        rest = {old: new for old, new in moves.items() if old not in refused}
        after = _Layout({path: rest.get(path, path) for path in files})
        moved_names = {names.last_part(path) for path in rest}
        broken: dict[str, str] = {}
        for link, target in working:
            is_touched = link.source in rest or names.last_part(link.written) in moved_names
            if is_touched and after.target_of(link) != target:
                ends = [path for path in (link.source, target) if path in rest]
                namesakes = (p for p in rest if names.last_part(p) == names.last_part(target))
                broken |= dict.fromkeys(ends or namesakes, link.breaking)
        if not broken:
            return refused
        refused |= broken


def _clashes(moves: Mapping[str, str], files: Collection[str]) -> Iterator[tuple[str, str]]:
    """Also in another case, which Windows and macOS do not tell apart."""
    present, taken = set(files), {path.casefold() for path in files}
    for old, new in moves.items():
        if old not in present:
            yield old, "it is no longer there"
        elif new.casefold() in taken or posixpath.dirname(new).casefold() in taken:
            yield old, f"{new} is taken"
        else:
            taken.add(new.casefold())


class _Layout:
    def __init__(self, places: Mapping[str, str]) -> None:
        """`places` has, by each file's present path, where it would lie."""
        self._places = places
        self._at = {names.folded(place): path for path, place in places.items()}
        self._named: dict[str, list[str]] = defaultdict(list)
        for place in places.values():
            self._named[names.last_part(place)].append(place)

    def as_meant(self, link: Link) -> Link:
        """Obsidian follows a path from the vault's root if it leads nowhere from the note."""
        is_from_root = not link.is_by_name and not self.target_of(link)
        return replace(link, written=f"/{link.written}") if is_from_root else link

    def target_of(self, link: Link) -> str | None:
        """By its present path."""
        source = self._places[link.source]
        if not link.is_by_name:
            return self._at.get(names.folded(link.followed_from(source).lstrip("/")))
        same = self._named.get(names.last_part(link.written), ())
        chosen = names.choose(link.written, source, ((each, names.FILE_NAME) for each in same))
        return chosen and self._at[names.folded(chosen)]


@dataclass(frozen=True, kw_only=True)
class Plan:
    id: str
    vault: str
    created: str
    planned_by: str
    """A model, or `clusters`."""
    state: Literal["planned", "applying", "applied", "undoing", "undone"] = "planned"
    moves: list[list[str]]
    """The old and the new path of each."""
    refused: list[list[str]]
    """A path, and why it stays."""
    new_folders: list[str]


PLANS = Rows("reorganizations", Plan)


def refusals(folder: Folder, moves: Mapping[str, str]) -> dict[str, str]:
    """As the files are now. The index may be behind, and has no links in HTML."""
    problems: dict[str, str] = {}
    files, links = dict(folder.files(problems)), set()
    for path, entry in files.items():
        if (is_note(path) or path.endswith(".canvas")) and entry.stat().st_size <= 4 * NOTE_BYTES:
            text = read_text(folder.root / path, errors="replace")
            links |= links_in(path, text)
    if unlisted := next((path for path in problems if path.endswith("/")), None):
        raise Conflict(f"{unlisted} {problems[unlisted]}, so its links cannot be checked.")
    return refusals_among(moves, files, links, lambda to: os.path.exists(folder.root / to))


def missing_folders(folder: Folder, plan: Plan) -> list[str]:
    """The deepest first."""
    parents = {str(parent) for _, new in plan.moves for parent in PurePosixPath(new).parents}
    return sorted((each for each in parents if not (folder.root / each).exists()), reverse=True)


def still_to_make(folder: Folder, plan: Plan) -> dict[str, str]:
    def is_made(old: str, new: str) -> bool:
        return not os.path.lexists(folder.root / old) and os.path.lexists(folder.root / new)

    return {old: new for old, new in plan.moves if plan.state == "planned" or not is_made(old, new)}


def move(folder: Folder, old: str, new: str) -> bool:
    """Whether it could be made without replacing a file."""
    source, target = folder.locate(old), folder.locate(new)
    if os.path.lexists(target) or not source.is_file():
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    patiently(lambda: source.rename(target))
    return True


def remove_new_folders(folder: Folder, plan: Plan) -> None:
    """Removes the folders that the plan has made, where they are empty."""
    for each in plan.new_folders:
        with suppress(OSError):
            (folder.root / each).rmdir()
