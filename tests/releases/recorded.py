"""The folders in which record.py has kept each release."""

import json
from pathlib import Path

RELEASES = sorted(Path(__file__).parent.glob("*.*.*/"))
FIRST_RELEASE = Path(__file__).with_name("1.0.0")


def read(release, name):
    return json.loads((release / name).read_bytes())
