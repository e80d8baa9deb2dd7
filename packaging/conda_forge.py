"""Programs from conda-forge, for the installer's build on Linux and for its tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

# Taken at the start, since a test replaces it, and micromamba needs this machine's way to packages.
_ENVIRONMENT = dict(os.environ)


def micromamba() -> str:
    """Its path. Debian has no package of it, so set-up cannot install it."""
    if not (found := shutil.which("micromamba", path=_ENVIRONMENT.get("PATH"))):
        sys.exit(
            "micromamba is not on PATH, and the installer's build and the package tests need it. "
            "It is a single file: get it as the manual of the Mamba project says, put it on PATH, "
            "and run this again."
        )
    return found


def create(prefix: Path, *packages: str, platform: str | None = None) -> None:
    """Installs the packages into a new folder. The downloads are kept beside it."""
    places = ["--root-prefix", str(prefix.with_name("conda")), "--prefix", str(prefix)]
    source = ["--override-channels", "--channel", "conda-forge"]
    if platform:
        source += ["--platform", platform]
    command = [micromamba(), "create", "-qy", *places, *source, *packages]
    subprocess.run(command, env=_ENVIRONMENT, check=True)
