"""Stages what a model has changed, and tells that from the litter of an install or a check.

`git add` would start git inside a nested repository, whose settings the model may have written.
"""

import hashlib
import os
import re
import stat
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ideamine.base.files import long_path
from ideamine.builds.repository.copies import submodules
from ideamine.builds.repository.git import Git, join_records
from ideamine.builds.repository.paths import as_text, file_status, is_real_folder, parents, walk

# Up to this size a file is known by its content, so that writing it again changes nothing.
_MAX_HASHED_BYTES = 1024 * 1024
_ENCODING = "working-tree-encoding"
# How git reports a name that it never stores, such as `.GIT/config`.
_REFUSED_PATH = re.compile(r"^Ignoring path (.*)$", re.MULTILINE)


def survey_litter(git: Git) -> dict[str, Any]:
    """Describes all that differs from the index, for `stage` to recognise later."""
    root = long_path(git.work_tree)
    now = time.time_ns()
    modified, untracked = _differences(git)
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return {
        "time": now,
        "files": {path: _fingerprint(root, path) for path in (*modified, *untracked)},
        # These can be very many, so they are known only by their folder and their age.
        "ignored": [path.removesuffix("/") for path in git.records("ls-files", *options)],
        "submodules": {path: _folder_fingerprint(root / path) for path in submodules(git)},
    }


def stage(git: Git, litter: dict[str, Any], copies: Collection[str]) -> list[str]:
    """Stages all changes but litter and copies. Returns the paths that cannot be committed."""
    root = long_path(git.work_tree)
    modified, untracked = _differences(git)
    inner = submodules(git)
    known = litter.get("files", {})
    once_ignored = set(litter.get("ignored", ()))
    left_out = {
        f"{path}/"
        for path, fingerprint in litter.get("submodules", {}).items()
        if path in inner and is_real_folder(root / path)
        if fingerprint != _folder_fingerprint(root / path)
    }
    added = []
    removed = []
    for path in (*modified, *untracked):
        if path in untracked and path.casefold() in copies:
            continue
        if path in known and known[path] == _fingerprint(root, path):
            continue
        if path.endswith("/"):  # A nested repository.
            left_out.add(path)
            continue
        status = file_status(root, path)
        if not status:
            if path in modified and not (path in inner and is_real_folder(root / path)):
                removed.append(path)
                # Git does not list a nested repository that has taken a file's place.
                if is_real_folder(root / path) and os.path.lexists(root / path / ".git"):
                    left_out.add(f"{path}/")
        elif stat.S_ISREG(status.st_mode) and not os.access(root / path, os.R_OK):
            left_out.add(path)
        elif (
            path in modified
            or once_ignored.isdisjoint([path, *parents(path)])
            or status.st_mtime_ns > litter["time"]
        ):
            added.append(path)
    left_out |= _needing_a_filter(git, added) | _newly_encoded(git, added)
    added = [path for path in added if path not in left_out]
    if removed:
        git.run("update-index", "-z", "--force-remove", "--stdin", stdin=join_records(removed))
    if added:
        options = ("-z", "--add", "--replace", "--stdin")
        result = git.run("update-index", *options, stdin=join_records(added))
        left_out.update(_REFUSED_PATH.findall(os.fsdecode(result.stderr)))
    return sorted(as_text(path) for path in left_out)


def _differences(git: Git) -> tuple[set[str], set[str]]:
    """Returns the tracked paths that differ from the index, and the untracked, unignored ones."""
    records = git.records("ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard")
    modified = {record[2:] for record in records if not record.startswith("?")}
    untracked = {record[2:] for record in records if record.startswith("?")}
    return modified, untracked


def _needing_a_filter(git: Git, paths: list[str]) -> set[str]:
    """Returns the files that must not be stored as they are, such as those git-crypt encrypts."""
    # One that only tidies, such as nbstripout, checks a file out as it is stored.
    needed = {
        name
        for name, (_, smudge, process) in git.filters().items()
        if git.config.get(f"filter.{name}.required", "").lower() in ("true", "yes", "on", "1")
        if process or smudge not in ("", "cat")
    }
    if not needed or not paths:
        return set()
    return {path for path, name in _attribute(git, "filter", paths).items() if name in needed}


def _newly_encoded(git: Git, paths: list[str]) -> set[str]:
    """Returns each `.gitattributes` that newly sets an encoding, and the files that it is set for.

    Code that is declared to be UTF-16 is stored, and so reviewed, as other characters.
    """
    found = set()
    for path in paths:
        file = git.work_tree / path
        if file.name.lower() == ".gitattributes" and not file.is_symlink():
            before = git.run("cat-file", "blob", f":0:{path}", accept=(0, 128)).stdout.splitlines()
            lines = set(file.read_bytes().splitlines()).difference(before)
            if any(_ENCODING.encode() in line for line in lines):
                found.add(path)
    if found:
        before_all = _attribute(git, _ENCODING, paths, "--cached")
        after_all = _attribute(git, _ENCODING, paths)
        found.update(path for path in paths if after_all[path] != before_all[path])
    return found


def _attribute(git: Git, name: str, paths: list[str], *options: str) -> dict[str, str]:
    records = git.records("check-attr", "-z", "--stdin", *options, name, stdin=join_records(paths))
    return dict(zip(records[::3], records[2::3], strict=True))


def _fingerprint(root: Path, path: str) -> str:
    status = file_status(root, path.removesuffix("/"))
    if not status:
        return ""
    file = root / path
    if stat.S_ISLNK(status.st_mode):
        return f"link {os.readlink(file)}"
    if status.st_size > _MAX_HASHED_BYTES or not os.access(file, os.R_OK):
        return f"{status.st_mode} {status.st_size} {status.st_mtime_ns}"
    return f"{status.st_mode} {hashlib.sha256(file.read_bytes()).hexdigest()}"


def _folder_fingerprint(folder: Path) -> str:
    files = sorted(
        (str(path.relative_to(folder)), status.st_size, status.st_mtime_ns)
        for path, status in walk(folder)
    )
    return hashlib.sha256(ascii(files).encode()).hexdigest()
