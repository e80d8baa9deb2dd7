"""Decides what a build may read, and which variables its commands get."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from ideamine.base import files
from ideamine.base.errors import InvalidInput
from ideamine.builds.sandbox import locations, logins, programs
from ideamine.builds.sandbox.confinement import Confinement
from ideamine.builds.sandbox.locations import SYSTEM_FOLDERS, real

__all__ = ["SYSTEM_FOLDERS", "closed_folders", "confine", "environment", "is_open"]

# The variables that are passed on, besides those that say where a tool is.
_VARIABLES = locations.TOOL_VARIABLES | set(
    """HOME USER LOGNAME SHELL LANG LANGUAGE TZ XDG_CONFIG_HOME XDG_DATA_HOME
    SSL_CERT_DIR SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS
    NIX_SSL_CERT_FILE LOCALE_ARCHIVE CC CXX SDKROOT DEVELOPER_DIR PKG_CONFIG_PATH
    ASDF_DIR CONDA_PREFIX GEM_PATH GOROOT GOTOOLCHAIN JAVA_HOME NODENV_VERSION PYENV_VERSION
    RBENV_VERSION RUSTUP_TOOLCHAIN
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA NUMBER_OF_PROCESSORS OS PATHEXT
    PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) SYSTEMDRIVE SYSTEMROOT
    USERNAME USERPROFILE WINDIR""".split()
)
# The caches that a command writes, as folders in the build's own cache.
_CACHES = {
    "GOCACHE": "go-build",
    "MISE_CACHE_DIR": "mise",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
}
IN_PROJECT = {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "PIPENV_VENV_IN_PROJECT": "1"}
"""Puts virtual environments in the worktree, where the check finds them."""


def confine(
    *,
    worktree: Path,
    scratch: Path,
    checkout: Path,
    git_dir: Path,
    granted_folders: Sequence[str],
    hosts: Sequence[str],
    private: Sequence[Path],
    search_path: str = "",
) -> Confinement:
    """Returns what is open to a build. A granted folder may be relative to the checkout.

    `search_path` comes before our own PATH. Nothing in the worktree is consulted, since the model
    could then widen its own sandbox.
    """
    path_folders = (*filter(None, search_path.split(os.pathsep)), *os.get_exec_path())
    home = real(Path.home())
    secret = [real(path) for path in [*private, *locations.closed_paths()]]
    named = [checkout / os.path.expanduser(folder) for folder in granted_folders if folder.strip()]
    named += _borrowed_objects(git_dir)
    named = [path for path in named if os.path.exists(path) and not _within(real(path), secret)]
    granted = [real(path) for path in named]
    if any(path == path.parent for path in granted):
        raise InvalidInput("A build cannot be granted the whole disk. Name the folders it needs.")
    closed = [*secret, real(checkout), real(worktree), real(scratch)]
    tools = _toolchain(locations.search_path(path_folders, real(checkout)), closed)

    guarded = [path for path in [home, real(checkout), *secret] if path not in granted]
    readable = _outermost([*granted, *map(real, tools)], guarded)
    opened = [*SYSTEM_FOLDERS, *readable]
    hidden = [path for path in guarded if _within(path, opened) and os.path.exists(path)]
    hidden += [*logins.in_tools([Path("/etc"), *readable]), *logins.in_repository(git_dir)]
    hidden += logins.not_public(Path("/etc"))
    ways = [Path.home(), worktree, scratch, git_dir, *named, *tools]
    links = {link for path in ways for link in programs.links_to(path)}
    return Confinement(
        worktree=real(worktree),
        scratch=real(scratch),
        checkout=real(checkout),
        git_dir=real(git_dir),
        readable=tuple(readable),
        hosts=tuple(hosts),
        path=path_folders,
        hidden=tuple(sorted(set(hidden) - {Path("/")})),
        links=tuple(sorted(link for link in links if not _is_open(link, opened, hidden))),
    )


def closed_folders() -> list[Path]:
    """Returns all that lies beside the system's folders, for a sandbox that needs a deny-list."""
    around = {parent for folder in SYSTEM_FOLDERS for parent in folder.parents}
    return sorted(
        entry
        for folder in around
        if folder.is_dir()
        for entry in folder.iterdir()
        if entry not in around and entry not in SYSTEM_FOLDERS and not entry.is_symlink()
    )


def is_open(path: Path, confinement: Confinement) -> bool:
    """Returns whether a build may read a real path."""
    own = [confinement.worktree, confinement.scratch, confinement.git_dir]
    return _is_open(path, [*SYSTEM_FOLDERS, *confinement.readable, *own], confinement.hidden)


def environment(confinement: Confinement) -> dict[str, str]:
    """Returns the variables of a confined command, and makes the folders that they name."""
    temporary = _own_folder(confinement.scratch / "tmp")
    cache = _own_folder(confinement.scratch / "cache")
    variables = {
        name: value
        for name, value in os.environ.items()
        if name in _VARIABLES or name.startswith("LC_")
    }
    variables |= {name: str(folder) for name, folder in locations.downloads().items()}
    variables |= {name: str(cache / folder) for name, folder in _CACHES.items()}
    variables |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(temporary))
    return {
        **variables,
        **IN_PROJECT,
        "PATH": os.pathsep.join(map(str, _confined_path(confinement))),
        "XDG_CACHE_HOME": str(cache),
        # Test runners then run once, and neither watch files nor ask.
        "CI": "true",
        "NO_COLOR": "1",
        # A project that does not ignore `__pycache__` would have it committed. And Python misses
        # a repair that keeps a file's size, if it comes within the same second.
        "PYTHONDONTWRITEBYTECODE": "1",
        # Its look for a newer version would be shown as a refused host.
        "npm_config_update_notifier": "false",
        # Maven rejects files from a mirror that it does not know of, and its settings are closed.
        "MAVEN_OPTS": "-Daether.enhancedLocalRepository.trackingFilename=untracked",
    }


def _confined_path(confinement: Confinement) -> list[Path]:
    """Returns PATH as real paths, without a folder in which the build could plant a program."""
    granted = [
        real(folder)
        for folder in confinement.path
        if os.path.isabs(folder)
        and real(folder).is_relative_to(confinement.checkout)
        and _within(real(folder), confinement.readable)
    ]
    usual = locations.search_path(confinement.path, confinement.checkout)
    folders = [*granted, *map(real, usual)]
    writable = [confinement.worktree, confinement.scratch]
    return [folder for folder in dict.fromkeys(folders) if not _within(folder, writable)]


def _toolchain(search_path: Sequence[Path], closed: Sequence[Path]) -> list[Path]:
    """Returns the tools' files and folders, as they are named, that open nothing of the user's."""
    home = real(Path.home())
    system = [folder for folder in SYSTEM_FOLDERS if os.path.isdir(folder)]
    # Folders that hold a bit of everything, even if a variable or a symlink names one as a tool's.
    shared = [home, *(home / name for name in (".local", ".local/share", ".cache", ".config"))]
    shared += [*closed_folders(), *system]
    folders = list(search_path)
    folders += [Path(os.environ.get(name, ""), "bin") for name in ("JAVA_HOME", "GOROOT")]
    folders = [folder for folder in folders if folder.is_absolute()]
    # The system's programs are open anyway, but /usr/local/bin is where users link their own.
    own = [folder for folder in folders if not _is_open(real(folder), system, [home])]
    found = [*programs.reached_from([*own, Path("/usr/local/bin")], shared)]
    found += [folder for folder in folders if folder not in own]
    if sys.platform == "win32":  # There, programs lie in folders of any name.
        found += folders
    found += locations.tool_paths()
    too_wide = {path for folder in [*shared, *closed] for path in [folder, *folder.parents]}
    reals = {path: real(path) for path in dict.fromkeys(found) if os.path.exists(path)}
    return [
        path
        for path, target in reals.items()
        if target not in too_wide and not _within(target, closed) and not logins.has_login(target)
    ]


def _borrowed_objects(git_dir: Path) -> list[Path]:
    """Returns the object folders of other repositories, which a `clone --reference` relies on."""
    objects = git_dir / "objects"
    listing = files.read_for_editing(objects / "info" / "alternates", errors="surrogateescape")
    return [objects / line for line in listing.splitlines() if line.endswith("objects")]


def _outermost(paths: Iterable[Path], guarded: Sequence[Path]) -> list[Path]:
    """Leaves out each path that another, or a system folder, has opened already."""
    kept: list[Path] = []
    for path in sorted(set(paths)):
        if not _is_open(path, [*SYSTEM_FOLDERS, *kept], guarded):
            kept.append(path)
    return kept


def _is_open(path: Path, opened: Sequence[Path], closed: Sequence[Path]) -> bool:
    return _depth(path, opened) > _depth(path, closed)


def _within(path: Path, folders: Sequence[Path]) -> bool:
    return _depth(path, folders) > 0


def _depth(path: Path, folders: Sequence[Path]) -> int:
    """Returns the number of parts of the deepest folder that holds the path, or 0."""
    parts = path.parts  # Much quicker than `is_relative_to`, which counts here.
    return max(
        (len(folder.parts) for folder in folders if parts[: len(folder.parts)] == folder.parts),
        default=0,
    )


def _own_folder(path: Path) -> Path:
    """Makes a folder in the scratch folder, in place of any link that a command has left there."""
    if path.is_symlink() or not path.is_dir():
        files.delete_file(path)
    path.mkdir(parents=True, exist_ok=True)
    return path
