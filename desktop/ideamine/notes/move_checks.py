"""Finds the moves of notes that would overwrite a file or break a link. It touches no file.

Links are found by their look alone, also inside code: one too many only keeps a note in its place.
"""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from urllib.parse import unquote

from ideamine.notes import names

# The note's name in `[[name#heading|label]]`.
_WIKILINK = re.compile(r"\[\[([^\[\]\n|#]{1,500})[^\[\]\n]{0,500}\]\]")
# The address of any other link. Exactly one of the four groups matches.
_ADDRESS = re.compile(
    # After `[label](` or a definition's `[label]:`,
    r"""(?:\]\(|^[ ]{0,3}\[[^\]\n]{1,500}\]:)[ ]*"""
    # comes `<a b.md>` or `a(1).md`.
    r"""(?:<([^>\n]{1,500})>|((?:[^\s()]|\([^\s()]{0,99}\)){1,500}))"""
    # HTML has `src="a.png"` or `href=a.md`.
    r"""|\b(?:src|href)=(?:["']([^"'\n]{1,500})|([^\s"'>]{1,500}))""",
    re.MULTILINE,
)
# The JSON string in `"file": "a.md"`, by which an Obsidian canvas shows a note.
_CANVAS_FILE = re.compile(r'"file"\s*:\s*("(?:[^"\\\n]|\\["\\/])*")')


@dataclass(frozen=True)
class Link:
    """A link as it is written in the file `source`."""

    source: str
    address: str
    is_wikilink: bool
    """A wikilink goes by name. Any other is a path, which GitHub and editors take literally."""

    def path_from(self, note: str) -> str:
        """Returns the path that the address would lead to if it were written in `note`."""
        return posixpath.normpath(posixpath.join(posixpath.dirname(note), self.address))

    @property
    def refusal(self) -> str:
        """The reason for refusing a move that would break this link."""
        return f"the link from {self.source} to {self.address} would break"


def links_in(source: str, text: str) -> set[Link]:
    """Returns the links to local files in a note or an Obsidian canvas."""
    links = set()
    if source.endswith(".canvas"):
        for quoted in _CANVAS_FILE.findall(text):
            # A canvas names its notes from the vault's root.
            links.add(Link(source, f"/{json.loads(quoted, strict=False)}", is_wikilink=False))
        return links
    for name in _WIKILINK.findall(text):
        # In a table, a backslash escapes the bar after the name.
        links.add(Link(source, name.rstrip("\\ "), is_wikilink=True))
    for groups in _ADDRESS.findall(text):
        address = unquote(re.split(r"[#?]", "".join(groups))[0])
        if address and ":" not in address:  # Not `https:` or `mailto:`.
            links.add(Link(source, address, is_wikilink=False))
    return links


def refusals(
    moves: Mapping[str, str],
    files: Collection[str],
    links: Collection[Link],
    exists: Callable[[str], bool],
) -> dict[str, str]:
    """Returns the reason for each move that cannot be made. All the others can be, together.

    `moves` maps old paths to new ones. `exists` knows what `files` leaves out: folders, hidden
    files, and all outside the vault.
    """
    refused = _name_clashes(moves, files)
    before = _Layout({path: path for path in files})

    # A relative link to something that `files` leaves out breaks if its note changes folder.
    for link in links:
        if link.source in moves and not link.is_wikilink and not before.resolve(link):
            path = link.path_from(link.source)
            if link.path_from(moves[link.source]) != path and exists(path):
                refused[link.source] = link.refusal

    # Every link that works now must lead to the same file afterwards.
    working = []
    for link in map(before.with_root_fallback, links):
        target = before.resolve(link)
        if target:
            working.append((link, target))

    # A note that has to stay may hold another back in turn, so repeat until nothing breaks.
    while True:
        allowed = {old: new for old, new in moves.items() if old not in refused}
        breaking = _moves_that_break_links(allowed, files, working)
        if not breaking:
            return refused
        refused |= breaking


def _name_clashes(moves: Mapping[str, str], files: Collection[str]) -> dict[str, str]:
    """Returns the reason for each move whose note is gone, or whose new path is taken."""
    present = set(files)
    taken = {path.casefold() for path in files}  # Windows and macOS ignore the case.
    refused = {}
    for old, new in moves.items():
        if old not in present:
            refused[old] = "it is no longer there"
        elif new.casefold() in taken or posixpath.dirname(new).casefold() in taken:
            refused[old] = f"{new} is taken"
        else:
            taken.add(new.casefold())
    return refused


def _moves_that_break_links(
    moves: Mapping[str, str], files: Collection[str], working: list[tuple[Link, str]]
) -> dict[str, str]:
    """Returns the reason for each move after which a link would no longer lead to its target."""
    after = _Layout({path: moves.get(path, path) for path in files})
    moved_names = {names.base_name(path) for path in moves}
    refused = {}
    for link, target in working:
        is_affected = link.source in moves or names.base_name(link.address) in moved_names
        if not is_affected or after.resolve(link) == target:
            continue
        causes = [path for path in (link.source, target) if path in moves]
        if not causes:
            # Neither end moves, so another note of the target's name would capture the link.
            causes = [path for path in moves if names.base_name(path) == names.base_name(target)]
        for path in causes:
            refused[path] = link.refusal
    return refused


class _Layout:
    """The files as they would lie after some moves. A file is known by its present path."""

    def __init__(self, new_paths: Mapping[str, str]) -> None:
        self._new_paths = new_paths
        self._file_at = {names.normalize(new): path for path, new in new_paths.items()}
        self._new_paths_by_name: dict[str, list[str]] = defaultdict(list)
        for new in new_paths.values():
            self._new_paths_by_name[names.base_name(new)].append(new)

    def with_root_fallback(self, link: Link) -> Link:
        """Makes a path that leads nowhere from its note start at the root, as Obsidian does."""
        if link.is_wikilink or self.resolve(link):
            return link
        return replace(link, address=f"/{link.address}")

    def resolve(self, link: Link) -> str | None:
        """Returns the present path of the file that a link would lead to in this layout."""
        source = self._new_paths[link.source]
        if not link.is_wikilink:
            return self._file_at.get(names.normalize(link.path_from(source).lstrip("/")))
        same_name = self._new_paths_by_name.get(names.base_name(link.address), ())
        best = names.best_match(link.address, source, ((p, names.FILE_NAME) for p in same_name))
        if best is None:
            return None
        return self._file_at[names.normalize(best)]
