"""Runs release 1.0.0 itself, from git's history, as a hub or as a machine."""

import subprocess
import tarfile
from contextlib import contextmanager
from io import BytesIO

from filelock import FileLock

from tests.support.sandbox import REPOSITORY, tool

COMMIT = "5fbe813"
# Kept between runs with its bytecode, which saves seconds for each test.
_FOLDER = REPOSITORY / "build" / f"release-{COMMIT}"


@contextmanager
def released(sandbox):
    """Inside the block, the sandbox's commands are those of 1.0.0. Its end is the upgrade."""
    sandbox.env["PYTHONPATH"] = str(_checkout() / "desktop")
    try:
        yield sandbox
    finally:
        sandbox.run("quit", check=False)
        del sandbox.env["PYTHONPATH"]


def serve_as_hub(sandbox):
    """Starts the hub, at the same address as before if it had one, and returns that address."""
    server = sandbox.serve()
    sandbox.env["IDEAMINE_SERVE_PORT"] = str(server.port)
    return f"http://127.0.0.1:{server.port}"


def join(sandbox, hub, url):
    token = hub.run("token", "new", sandbox.root.name).stdout.strip()
    sandbox.run("sync", url, "--token", token)


def unpack(folder, *parts):
    """Copies the release's files, or only those under the paths `parts`, out of git's history."""
    git = [tool("git"), "-c", f"safe.directory={REPOSITORY}", "-C", REPOSITORY]
    archive = subprocess.run([*git, "archive", COMMIT, *parts], capture_output=True, check=False)
    assert not archive.returncode, f"This test needs git's whole history. {archive.stderr}"
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")


def _checkout():
    _FOLDER.parent.mkdir(exist_ok=True)
    with FileLock(_FOLDER.with_suffix(".lock")):
        if not _FOLDER.exists():
            unpacked = _FOLDER.with_suffix(".part")
            unpack(unpacked, "desktop", "webui", "icons", "packaging/plugin")
            unpacked.rename(_FOLDER)
    return _FOLDER
