"""Writes an export in the format of ideas.json, which `node_plugin.records` reads."""

import json
import re
from collections.abc import Iterable, Iterator

from ideamine.base.exports import JSON_FOOTER, with_checksum
from ideamine.ideas.model import Idea
from ideamine.interop.node_plugin import records

# JSON allows these unescaped, but a terminal obeys them, or they reorder a line.
_CONTROLS = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def document(ideas: Iterable[Idea]) -> Iterator[str]:
    """Yields the document in pieces. Each record is as `ls --json` gives it."""
    return with_checksum(_up_to_the_footer(ideas), JSON_FOOTER)


def _up_to_the_footer(ideas: Iterable[Idea]) -> Iterator[str]:
    yield '{\n  "version": 1,\n  "ideas": ['
    separator = "\n"
    for idea in ideas:
        # A reply leaves out of the extra keys what it does not understand, and this must not.
        record = records.to_listed_record(idea) | records.to_record(idea)
        text = json.dumps(record, ensure_ascii=False, indent=2)
        text = _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
        yield (separator + text).replace("\n", "\n    ")
        separator = ",\n"
    yield "\n  ]"
