"""Measures the figures of docs/performance.md: `python packaging/dev.py bench [PART...]`."""

import argparse
import os
import platform
import sys
from inspect import signature
from pathlib import Path

from tests.benchmarks.harness import ACCOUNTS
from tests.benchmarks.parts import PARTS

FOLDERS = {
    "chats": "a folder with Claude Code's projects/ and commits.jsonl",
    "gitbugs": "a folder with corpus.jsonl and queries.jsonl",
    "locomo": "a folder with corpus.jsonl and queries.jsonl",
}


def main():
    parser = argparse.ArgumentParser("dev.py bench")
    parser.add_argument(
        "parts",
        nargs="*",
        help=f"of {', '.join(PARTS)}; by default all that have their data, but windows",
    )
    for name, meaning in FOLDERS.items():
        parser.add_argument(f"--{name}", type=Path, help=meaning)
    options = vars(parser.parse_args())
    data = {part: [options[n] for n in signature(run).parameters] for part, run in PARTS.items()}
    ready = [part for part in PARTS if all(data[part])]
    if not set(options["parts"]) <= set(ready):
        parser.error(f"choose from {', '.join(ready)}, or give the part's folder")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with ACCOUNTS:
        parts = options["parts"] or [part for part in ready if part != "windows"]
        results = [is_met for part in parts for is_met in PARTS[part](*data[part])]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
