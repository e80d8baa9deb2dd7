"""The GitHub workflows, and their smoke test on Linux. test_installer.py runs it under Wine."""

import os
import subprocess
import sys

import conda_forge
import windows_python
from tests.support.desktop import Desktop
from tests.support.sandbox import REPOSITORY

# Taken before the sandbox replaces it: pip needs this machine's way to packages.
ENVIRONMENT = dict(os.environ)


def test_the_github_workflows_pass_actionlint():
    folder = windows_python.FOLDER / "actionlint"
    if not folder.exists():
        conda_forge.create(folder, "actionlint")
    workflows = list(REPOSITORY.glob(".github/workflows/*.yml"))
    result = subprocess.run(
        [folder / "bin/actionlint", *workflows], capture_output=True, check=False
    )
    assert (len(workflows), result.returncode, result.stdout) == (2, 0, b"")


def test_the_smoke_test_passes_on_linux(sandbox):
    results = sandbox.root / "results"
    with Desktop(sandbox):
        of_desktop = ("DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "NO_AT_BRIDGE", "TMPDIR", "BROWSER")
        env = ENVIRONMENT | {name: sandbox.env[name] for name in of_desktop}
        command = [sys.executable, REPOSITORY / "packaging/smoke_test.py", results]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "The app notes" not in done.stdout
    assert sorted(file.name for file in results.glob("*.png")) == ["box.png", "dashboard.png"]
