"""What a build's model and commands may touch. Each sandbox enforces this one description."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Confinement:
    """The folders and hosts that are open to one build. All else of the user's is closed."""

    worktree: Path
    """Writable, except for its `.git` file."""
    scratch: Path
    """Writable. It is the build's own place for temporary files and caches."""
    checkout: Path
    """The user's own checkout, which is neither readable nor writable."""
    git_dir: Path
    """The repository's `.git`. It is readable, so that `git log` and `git diff` work."""
    pictures: Path | None = None
    """The folder with the idea's pictures, which only the model can read."""
    readable: tuple[Path, ...] = ()
    """The toolchain, and the folders that the project was granted."""
    hosts: tuple[str, ...] = ()
    """The hosts that the project was granted. `*.example.com` stands for all under that name."""
    path: tuple[str, ...] = ()
    """The folders in which programs are looked for, before the closed ones are left out."""
    hidden: tuple[Path, ...] = ()
    """What is closed even inside an open folder. Of two nested paths, the deeper one decides."""
    links: tuple[Path, ...] = ()
    """Symlinks in closed folders that lead to what is open. The paths above are real paths."""
