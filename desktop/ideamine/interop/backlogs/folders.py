"""Finds the backlog in a folder: that of beads or of Backlog.md, on disk or as it was uploaded."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from ideamine.base.errors import InvalidInput
from ideamine.base.text import decode_text
from ideamine.interop.backlogs import backlog_md, beads
from ideamine.interop.backlogs.items import Backlog

Files = Mapping[PurePosixPath, bytes]
"""By paths that start with the name of the folder."""

_BACKLOG_FOLDERS = ("backlog", ".backlog")
_PATTERNS = (
    *(f"{folder}/*.md" for folder in (*backlog_md.TASK_FOLDERS, *backlog_md.MILESTONE_FOLDERS)),
    *backlog_md.CONFIG_NAMES,
    "docs/**/*.md",
    "decisions/*.md",
)


def read_folder(folder: Path) -> Backlog:
    """Reads a backlog's own folder, one of its task folders, or the repository around it."""
    folder = folder.resolve()
    if root := _root_around(folder):
        return _read_part(root, folder)
    exports = [place / name for place in (folder, folder / ".beads") for name in beads.FILE_NAMES]
    paths = [*filter(Path.is_file, exports), *_backlog_files(folder)]
    if folder.name == ".beads" and not paths:
        raise InvalidInput(f"{folder} has no issues.jsonl. Write one with `bd export`.")
    return read_files(_load(paths, folder), str(folder))


def read_task(file: Path) -> Backlog:
    """Reads one task of Backlog.md. The tasks around it say what its dependencies are."""
    file = file.resolve()
    return _read_part(_root_around(file.parent) or file.parent, file)


def read_files(files: Files, name: str) -> Backlog:
    """Reads the files of a folder. Raises InvalidInput unless they hold exactly one backlog."""
    exports = [path for wanted in beads.FILE_NAMES for path in files if path.name == wanted]
    tasks = backlog_md.read(_decoded({path: files[path] for path in files if path not in exports}))
    if exports and tasks.items:
        raise InvalidInput(f"{name} has two backlogs. Give its .beads or its backlog folder.")
    if exports:
        return beads.read_lines(decode_text(files[exports[0]]), str(exports[0]))
    if not tasks.items:
        raise InvalidInput(
            f"{name} has no tasks of Backlog.md and no issues.jsonl of beads. Give a file."
        )
    return tasks


def _root_around(folder: Path) -> Path | None:
    """Returns the folder of Backlog.md, if this is one of the task folders in it."""
    if folder.name not in backlog_md.TASK_FOLDERS or (folder / "tasks").is_dir():
        return None
    return folder.parent.parent if folder.parent.name == "archive" else folder.parent


def _read_part(root: Path, part: Path) -> Backlog:
    paths = {*_files_in(root), *([part] if part.is_file() else [])}
    only = PurePosixPath(part.relative_to(root.parent).as_posix())
    backlog = backlog_md.read(_decoded(_load(paths, root)), only)
    if not backlog.items:
        raise InvalidInput(f"{part} has no tasks of Backlog.md. Give a file, or another folder.")
    return backlog


def _backlog_files(folder: Path) -> Iterator[Path]:
    """Yields the files of Backlog.md in a folder, which is its own or a repository."""
    names = list(_BACKLOG_FOLDERS)
    root_config = folder / backlog_md.ROOT_CONFIG
    if root_config.is_file():
        yield root_config
        settings = backlog_md.settings_in(decode_text(root_config.read_bytes()))
        names = settings.values("backlog_directory") + names
    for name in names:
        inner = (folder / name).resolve()
        if inner.is_dir() and inner.is_relative_to(folder):
            yield from _files_in(inner)
            return
    yield from _files_in(folder)


def _files_in(root: Path) -> Iterator[Path]:
    return (path for pattern in _PATTERNS for path in root.glob(pattern) if path.is_file())


def _load(paths: Iterable[Path], folder: Path) -> Files:
    return {
        PurePosixPath(path.relative_to(folder.parent).as_posix()): path.read_bytes()
        for path in paths
    }


def _decoded(files: Files) -> dict[PurePosixPath, str]:
    texts = {}
    for path, data in files.items():
        try:
            texts[path] = decode_text(data)
        except InvalidInput as error:
            raise InvalidInput(f"{path}: {error}") from None
    return texts
