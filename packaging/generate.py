"""Regenerates every generated file, by running each `write_*.py` script in this folder."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def main() -> None:
    # The client comes first: the references are written from the commands, which import it.
    client = FOLDER / "write_client.py"
    others = sorted(set(FOLDER.glob("write_*.py")) - {client})
    for script in (client, *others):
        subprocess.run([sys.executable, script], check=True)


if __name__ == "__main__":
    main()
