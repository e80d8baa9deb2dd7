"""The Windows installer of release 1.0.0, built by that release's own script."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import release
from tests.support.sandbox import REPOSITORY, TOOLS

# Kept between runs, since it takes ten minutes to build.
_INSTALLER = REPOSITORY / "build" / f"release-{release.COMMIT}-setup.exe"
# Taken before a sandbox replaces it: the build needs this machine's way to packages.
_ENVIRONMENT = dict(os.environ)


def installer():
    if not _INSTALLER.exists():
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            built = _build(Path(scratch))
            _INSTALLER.parent.mkdir(exist_ok=True)
            Path(shutil.copy(built, _INSTALLER.with_suffix(".part"))).rename(_INSTALLER)
    return _INSTALLER


def _build(scratch):
    release.unpack(source := scratch / "source")
    shutil.copytree(TOOLS / "models", source / ".tools" / "models")
    # A cache of its own, or it would replace today's Windows Python with one of its libraries.
    own = {"XDG_CACHE_HOME": str(scratch / "cache"), "PYTHONPATH": str(source / "desktop")}
    command = ["nice", "-n", "19", sys.executable, source / "packaging" / "build_installer.py"]
    subprocess.run(command, env=_ENVIRONMENT | own, cwd=source, check=True)
    (built,) = source.glob("dist/*-setup.exe")
    return built
