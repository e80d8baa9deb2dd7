"""What the sandbox does differently under `dev.py coverage`, so that child processes count."""

import os
import sys
from contextlib import suppress

import psutil

ENVIRONMENT = {name: value for name, value in os.environ.items() if name.startswith("COVERAGE_")}
"""With these, each Python of the virtual environment measures itself."""

IS_ON = "COVERAGE_PROCESS_START" in ENVIRONMENT

# The installed hook is a copy that runs with no site-packages, and it exits past `os._exit`, where
# the measurement is saved.
HOOK = [
    sys.executable,
    "-c",
    "import os, posix; posix._exit = os._exit\n"
    "from ideamine.claude_code.hook_script import run; run()",
]


def let_save(processes):
    """A process that is killed saves nothing, so these are asked to end first."""
    for process in processes:
        with suppress(psutil.Error):
            process.terminate()
    psutil.wait_procs(processes, timeout=10)
