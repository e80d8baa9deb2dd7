"""Lists a confinement's paths for the programs' sandboxes, which take `*`, `?` and `[` as globs."""

import os
import re
from pathlib import Path

from ideamine.builds.sandbox import toolchain
from ideamine.builds.sandbox.confinement import Confinement
from ideamine.models.runner import ModelFailure

# The sandboxes have their own.
_KERNEL_FOLDERS = (Path("/dev"), Path("/proc"), Path("/sys"))
_GLOB_CHARACTER = re.compile(r"[*?\[\]]")


def readable(confinement: Confinement) -> list[str]:
    """Returns what is open for reading. A path that as a glob would open others stays closed."""
    system = [folder for folder in toolchain.SYSTEM_FOLDERS if folder not in _KERNEL_FOLDERS]
    paths = [*filter(os.path.exists, system), *confinement.readable, confinement.git_dir]
    if confinement.pictures:
        paths.append(confinement.pictures)
    return [str(path) for path in paths if not _GLOB_CHARACTER.search(str(path))]


def writable(confinement: Confinement) -> list[str]:
    """Returns the build's own folders. Raises ModelFailure if one cannot be named exactly."""
    return [_exact(confinement.worktree), _exact(confinement.scratch)]


def hidden(confinement: Confinement) -> list[str]:
    """Returns what is closed inside open folders. Raises ModelFailure, as `writable` does."""
    return [_exact(path) for path in confinement.hidden]


def _exact(path: Path) -> str:
    if _GLOB_CHARACTER.search(str(path)):
        raise ModelFailure(
            f"The model's sandbox cannot guard {path}, whose path has one of * ? [ ]. "
            "Rename that folder."
        )
    return str(path)
