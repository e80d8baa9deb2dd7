"""Writes `marketplace/`: the plugin that `ideamine install` makes, but with no path in it."""

import shutil
from pathlib import Path

from ideamine.integrations.claude_plugin import render_files

FOLDER = Path(__file__).with_name("marketplace")


def files() -> dict[str, str]:
    return render_files(["ideamine"], hook=["ideamine", "hook"])


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    for name, content in files().items():
        (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        (FOLDER / name).write_bytes(content.encode())
