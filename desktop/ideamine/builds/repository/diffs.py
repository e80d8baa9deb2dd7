"""What a build has changed, for review. No attribute, setting or odd byte hides a change."""

import re
from dataclasses import dataclass, field
from typing import Literal

from ideamine.base.errors import NotFound
from ideamine.builds.repository.git import Git
from ideamine.builds.repository.highlighting import Token, highlight, is_source, reveal, visible
from ideamine.builds.repository.paths import as_text
from ideamine.builds.repository.repository import Repository

Status = Literal["added", "modified", "deleted", "renamed"]

_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}
_ABSENT, _EXECUTABLE, _LINK, _SUBMODULE = "000000", "100755", "120000", "160000"
# The same diff whatever the settings say, so that the counts fit the hunks.
_PLAIN = (
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--ignore-submodules=none",
    "--diff-algorithm=histogram",
)
# A page stays quick up to this many lines, and this many characters, of one file.
_MAX_LINES = 5000
_MAX_CHARACTERS = 1_000_000
# A larger file is not read into memory.
_MAX_FILE_BYTES = 20 * 1024 * 1024
# A count of 1 is left out. The heading is the function that the hunk is in.
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")


@dataclass(frozen=True)
class ChangedFile:
    """One file of a diff, with the numbers of its added and removed lines."""

    path: str
    old_path: str | None
    """Where a renamed file was."""
    status: Status
    added: int
    removed: int
    is_binary: bool
    note: str
    """What the lines do not show: a change of mode, a link's target or a submodule's commit."""


@dataclass(frozen=True)
class Line:
    """A line of a diff, with its numbers in the old and the new file."""

    kind: Literal["context", "added", "removed"]
    old: int | None
    new: int | None
    tokens: list[Token]


@dataclass(frozen=True)
class Hunk:
    """Neighbouring changes, with the lines around them."""

    heading: str
    lines: list[Line] = field(default_factory=list)


@dataclass(frozen=True)
class FileDiff:
    """The changes to one file. A binary file has no hunks."""

    file: ChangedFile
    hunks: list[Hunk]
    is_cut: bool
    """Whether there are more changes than the hunks show."""


@dataclass(frozen=True)
class _Side:
    """A file before or after the change."""

    path: str
    mode: str
    blob: str

    @property
    def has_content(self) -> bool:
        return self.mode not in (_ABSENT, _SUBMODULE)


@dataclass(frozen=True)
class _Change:
    status: Status
    old: _Side
    new: _Side
    counts: tuple[int, int] | None
    """The added and removed lines, or None if git takes the file for binary."""


def changed_files(repository: Repository, base: str, tip: str) -> list[ChangedFile]:
    """Returns the files that differ between two commits."""
    return [_describe(repository.git, change) for change in _changes(repository.git, base, tip)]


def file_diff(repository: Repository, base: str, tip: str, path: str) -> FileDiff:
    """Returns the highlighted changes to a file that `changed_files` lists. Raises NotFound."""
    git = repository.git
    change = next((c for c in _changes(git, base, tip) if as_text(c.new.path) == path), None)
    if not change:
        raise NotFound(f"The build has not changed {visible(path)}. Choose one of its files.")
    file = _describe(git, change)
    if file.is_binary:
        return FileDiff(file, [], is_cut=False)
    contents = _contents(git, change)
    if contents is None:
        return FileDiff(file, [], is_cut=True)
    texts = [_decode(content) for content in contents]
    sides = [highlight(change.old.path, texts[0]), highlight(change.new.path, texts[1])]
    # A file that has Windows line ends before and after would show one on every line.
    if all(text.count("\n") == text.count("\r\n") for text in texts):
        sides = [[_without_return(line) for line in side] for side in sides]
    hunks, is_cut = _hunks(_unified(git, change, contents), *sides)
    return FileDiff(file, hunks, is_cut)


def patch(repository: Repository, base: str, tip: str) -> str:
    """Returns the whole diff as text, with no character that a terminal would obey or hide."""
    git = repository.git.with_settings({"core.quotePath": "false"})
    text = _decode(git.output("diff-tree", "-r", "-p", "-M", *_PLAIN, base, tip, "--"))
    if "\nBinary files " in text:
        for change in _changes(git, base, tip):
            if change.counts is None and (lines := _disguised_diff(git, change)):
                names = [f"--- a/{as_text(change.old.path)}", f"+++ b/{as_text(change.new.path)}"]
                text += "\n".join([*names, *lines, ""])
    return visible(text.replace("\r\n", "\n"))


def _changes(git: Git, base: str, tip: str) -> list[_Change]:
    options = ("-r", "-z", "-M", "--raw", "--numstat", *_PLAIN)
    records = iter(git.records("diff-tree", *options, base, tip, "--"))
    files = []
    counts: list[tuple[int, int] | None] = []
    # First come all files as `:modes blobs letter`, then their counts in the same order.
    for record in records:
        if record.startswith(":"):
            old_mode, new_mode, old_blob, new_blob, letter = record[1:].split()
            status = _STATUSES.get(letter[0], "modified")
            old = _Side(next(records), old_mode, old_blob)
            new = _Side(next(records) if status == "renamed" else old.path, new_mode, new_blob)
            files.append((status, old, new))
        else:
            added, removed, path = record.split("\t", 2)
            counts.append(None if added == "-" else (int(added), int(removed)))
            if not path:  # The two paths of a rename follow.
                next(records)
                next(records)
    return [_Change(*file, count) for file, count in zip(files, counts, strict=True)]


def _describe(git: Git, change: _Change) -> ChangedFile:
    counts = change.counts
    if counts is None and (lines := _disguised_diff(git, change)):
        signs = [line[:1] for line in lines]
        counts = (signs.count("+"), signs.count("-"))
    added, removed = counts or (0, 0)
    return ChangedFile(
        path=as_text(change.new.path),
        old_path=as_text(change.old.path) if change.status == "renamed" else None,
        status=change.status,
        added=added,
        removed=removed,
        is_binary=counts is None,
        note=_note(git, change.old, change.new),
    )


def _note(git: Git, old: _Side, new: _Side) -> str:
    if new.mode == _LINK:
        return f"Symbolic link to {visible(_decode(git.blobs([new.blob])[0]))}"
    if new.mode == _SUBMODULE:
        return f"Submodule at {new.blob[:8]}"
    notes = []
    if old.mode == _LINK:
        notes.append("Was a symbolic link")
    elif old.mode == _SUBMODULE:
        notes.append("Was a submodule")
    if new.mode == _EXECUTABLE and old.mode != _EXECUTABLE:
        notes.append("Now executable")
    elif old.mode == _EXECUTABLE and new.mode not in (_EXECUTABLE, _ABSENT):
        notes.append("No longer executable")
    return ". ".join(notes)


def _disguised_diff(git: Git, change: _Change) -> list[str]:
    """Returns the diff of code that git calls binary, which one NUL in a comment is enough for."""
    contents = _contents(git, change)
    if contents is None:
        return []
    is_script = any(content.startswith(b"#!") for content in contents)
    was_text = bool(contents[0]) and b"\0" not in contents[0]
    if is_script or was_text or is_source(change.new.path):
        return _unified(git, change, contents)
    return []


def _contents(git: Git, change: _Change) -> list[bytes] | None:
    """Returns the old and the new content, or None if either is too large."""
    sides = (change.old, change.new)
    ids = [side.blob for side in sides if side.has_content]
    request = "".join(f"{blob}\n" for blob in ids).encode()
    sizes = git.line("cat-file", "--batch-check=%(objectsize)", stdin=request).split()
    if any(size.isdigit() and int(size) > _MAX_FILE_BYTES for size in sizes):
        return None
    blobs = iter(git.blobs(ids))
    return [next(blobs) if side.has_content else b"" for side in sides]


def _unified(git: Git, change: _Change, contents: list[bytes]) -> list[str]:
    """Returns the lines of a file's diff, from its first hunk on."""
    if all(contents):
        options = ("--text", "--unified=3", "--inter-hunk-context=0", *_PLAIN)
        git = git.with_settings({"diff.suppressBlankEmpty": "false"})
        text = _decode(git.output("diff", *options, change.old.blob, change.new.blob, "--"))
        _, start, rest = text.partition("\n@@")
        return (start + rest).split("\n")[1:-1]
    if not any(contents):
        return []
    lines = _decode(contents[0] or contents[1]).removesuffix("\n").split("\n")
    if contents[0]:
        return [f"@@ -1,{len(lines)} +0,0 @@", *(f"-{line}" for line in lines)]
    return [f"@@ -0,0 +1,{len(lines)} @@", *(f"+{line}" for line in lines)]


def _hunks(
    diff: list[str], old_lines: list[list[Token]], new_lines: list[list[Token]]
) -> tuple[list[Hunk], bool]:
    """Returns the hunks, and whether they were cut short."""
    hunks: list[Hunk] = []
    old = new = characters = 0
    for number, text in enumerate(diff):
        characters += len(text)
        if number > _MAX_LINES or characters > _MAX_CHARACTERS:
            return [hunk for hunk in hunks if hunk.lines], True
        if header := _HUNK_HEADER.match(text):
            old, new = int(header[1]), int(header[2])
            hunks.append(Hunk(visible(header[3].rstrip())))
        elif text.startswith("+"):
            hunks[-1].lines.append(Line("added", None, new, reveal(new_lines[new - 1])))
            new += 1
        elif text.startswith("-"):
            hunks[-1].lines.append(Line("removed", old, None, reveal(old_lines[old - 1])))
            old += 1
        elif text.startswith(" "):
            hunks[-1].lines.append(Line("context", old, new, reveal(new_lines[new - 1])))
            old += 1
            new += 1
        elif hunks[-1].lines[-1].kind != "context":  # `\ No newline at end of file`
            hunks[-1].lines[-1].tokens.append(("invisible", "<no line end>"))
    return hunks, False


def _without_return(tokens: list[Token]) -> list[Token]:
    if not tokens:
        return tokens
    kind, text = tokens[-1]
    return [*tokens[:-1], (kind, text.removesuffix("\r"))]


def _decode(content: bytes) -> str:
    """A byte that is not UTF-8 becomes `\\xNN`, since a guessed encoding could hide a change."""
    return content.decode(errors="backslashreplace")
