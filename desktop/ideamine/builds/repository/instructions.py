"""Collects a project's instructions for a model, as Claude Code and Codex would find them."""

import os
import posixpath
import re
from contextlib import suppress
from pathlib import Path

from ideamine.base.errors import InvalidInput
from ideamine.base.text import decode_text
from ideamine.builds.repository.git import Git
from ideamine.builds.repository.paths import as_text, file_status

_MAIN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_RULES = ".claude/rules"
# What a user may keep out of the repository.
_PERSONAL_FILES = ("CLAUDE.md", "CLAUDE.local.md")
# `@path` at the start of a word. A backslash lets a space be part of the path.
_IMPORT = re.compile(r"(?<![^\s(*])@((?:\\ |[^\s\\])+)")
# In a fenced block or a code span, `@path` is no import.
_CODE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|`[^`\n]*`", re.DOTALL | re.MULTILINE)
# As deep as Claude Code follows imports.
_MAX_IMPORT_DEPTH = 5
# Ends a cycle of links.
_MAX_LINKS = 10
_LINK_MODE = "120000"


def read_instructions(git: Git, commit: str, checkout: Path) -> dict[str, str]:
    """Returns the text of each file of instructions by its path, and each file only once."""
    tree = _Tree(git, commit)
    found: dict[str, str] = {}
    seen = set()

    def add(name: str, path: str, content: bytes, depth: int) -> None:
        seen.add(path)
        try:
            text = decode_text(content).replace("\r\n", "\n")
        except InvalidInput:  # An import may name a picture.
            return
        if "\0" in text or not text.strip():
            return
        found[as_text(name)] = text
        if depth < _MAX_IMPORT_DEPTH:
            for written in _IMPORT.findall(_CODE.sub("", text)):
                target = written.replace("\\ ", " ").partition("#")[0]
                imported = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
                if tree.resolve(imported) not in tree.files:
                    imported = imported.rstrip(".,;:!?)*")  # It may end a sentence.
                add_tracked(imported, depth + 1)

    def add_tracked(name: str, depth: int = 0) -> None:
        path = tree.resolve(name)
        if path in tree.files and path not in seen:
            add(name, path, tree.read(path), depth)

    for name in (*_MAIN_FILES, *tree.rules(), "AGENTS.md"):
        add_tracked(name)
    for name in _PERSONAL_FILES:
        if name in tree.files or name in tree.links or not file_status(checkout, name):
            continue
        if (checkout / name).is_symlink():
            # A link counts as an import: only a tracked file is read through it.
            with suppress(ValueError):
                target = Path(os.path.realpath(checkout / name)).relative_to(checkout)
                add_tracked(target.as_posix())
        elif not git.output("ls-files", "--", name):  # Else it is another branch's.
            add(name, name, (checkout / name).read_bytes(), 0)
    return found


class _Tree:
    """The files and symlinks of a commit."""

    def __init__(self, git: Git, commit: str) -> None:
        self._git = git
        self.files: dict[str, str] = {}
        self.links: dict[str, str] = {}
        for record in git.records("ls-tree", "-r", "-z", "--full-tree", commit):
            details, path = record.split("\t", 1)
            mode, kind, blob = details.split()
            if mode == _LINK_MODE:
                self.links[path] = blob
            elif kind == "blob":
                self.files[path] = blob

    def read(self, path: str) -> bytes:
        return self._git.blobs([self.files.get(path) or self.links[path]])[0]

    def resolve(self, path: str) -> str:
        """Follows the links in a path. One that leads out gives a path that no file here has."""
        for _ in range(_MAX_LINKS):
            parts = path.split("/")
            ends = (end for end in range(1, len(parts) + 1) if "/".join(parts[:end]) in self.links)
            end = next(ends, None)
            if end is None:
                break
            target = os.fsdecode(self.read("/".join(parts[:end])))
            path = posixpath.normpath(posixpath.join(*parts[: end - 1], target, *parts[end:]))
        return path

    def rules(self) -> list[str]:
        """Returns the Markdown files in the rules folder, and in the folders that it links to."""
        folder = self.resolve(_RULES) + "/"
        linked = [self.resolve(link) + "/" for link in self.links if link.startswith(folder)]
        paths = (*self.files, *self.links)
        return sorted(p for p in paths if p.startswith((folder, *linked)) and p.endswith(".md"))
