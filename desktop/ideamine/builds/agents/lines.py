"""Words what a model has done, and what it was refused, as short lines that hold no secret."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache

from ideamine.base.secrets import masked
from ideamine.base.text import clip, cut, printable

PROGRESS_BYTES = 1_000_000
"""How much of the end of the output is read for progress, which a page asks for every second."""
_MAX_PROGRESS_LINES = 200
_MAX_REFUSALS = 30
_WIDTH = 240
# How a command words a refusal by the sandbox. A hidden file is only reported as missing. The
# sign before the words tells an error from a text that speaks of one.
_REFUSAL = re.compile(
    r"[:\])] (read-only file system|operation not permitted|network is unreachable"
    r"|could not resolve host|temporary failure in name resolution|getaddrinfo EAI_AGAIN)",
    re.IGNORECASE,
)


def progress(steps: Iterable[str], worktree: str) -> list[str]:
    """Returns the latest steps as lines."""
    latest = [step for step in steps if step.strip()][-_MAX_PROGRESS_LINES:]
    return [_line(step, worktree) for step in latest]


def refusals(texts: Iterable[str], worktree: str) -> list[str]:
    """Returns the first refusals as lines, each once."""
    return [_line(text, worktree) for text in list(dict.fromkeys(texts))[:_MAX_REFUSALS]]


def complaints(output: str) -> list[str]:
    """Returns the lines of a command's output in which it complains of the sandbox."""
    return [line for line in output.splitlines() if _REFUSAL.search(line)]


def _line(text: str, worktree: str) -> str:
    if worktree:
        text = text.replace(worktree + os.sep, "")
    # Masked before it becomes one line, since a secret is also known by the line that it is on.
    return printable(clip(_masked(cut(text, 4 * _WIDTH)), _WIDTH))


# The same lines come again every second.
_masked = lru_cache(maxsize=4 * _MAX_PROGRESS_LINES)(masked)
