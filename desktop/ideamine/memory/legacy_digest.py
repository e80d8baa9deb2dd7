"""Rebuilds a chat's memory as digest version 0 wrote it, to find out what the user has edited.

That version did not record which fields an edit changed. Its digest is repeated here on the stored
turns, so the lengths, labels and patterns below must stay as they were.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ideamine.base.text import clip, cut
from ideamine.memory.corrections import BODY_FIELDS
from ideamine.memory.model import Memory, Turn

_TITLE_WIDTH = 80
# "Next steps:", "To do" or "Remaining:" in an answer. The group has all that follows.
_NEXT_STEPS = re.compile(
    r"(?:^\W{0,9}(?:next steps?|next|to ?do|remaining)\W*?(?::\**|$)|\. \**next steps?\**:\**)(.*)",
    re.I | re.M | re.S,
)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s*")


def has_own_title(memory: Memory, turns: Sequence[Turn]) -> bool:
    """Whether the title is a name, and not just the start of one of the prompts."""
    prompts = {clip(turn.text, _TITLE_WIDTH) for turn in turns if turn.role == "user"}
    return memory.title not in prompts


def before_edits(memory: Memory, turns: Sequence[Turn], tool_title: str | None) -> Memory:
    """Returns the memory as it was digested. `tool_title` is the chat's name in its own tool."""

    def matching_fields(digest: Memory) -> list[str]:
        return [name for name in BODY_FIELDS if _items(digest, name) == _items(memory, name)]

    # The first edit froze the memory, and that may have been after any exchange. So the digest
    # that is most like it wins, and of equals the latest.
    digests = list(_digest_after_each_exchange(memory, turns))
    closest = max(reversed(digests), key=lambda each: len(matching_fields(each)), default=memory)
    unedited: dict[str, Any] = {name: getattr(memory, name) for name in matching_fields(closest)}
    title = memory.title
    if has_own_title(memory, turns) and title != clip(tool_title or "", _TITLE_WIDTH):
        title = closest.title  # The user has renamed it.
    return replace(closest, **unedited, title=title, written_by="import")


def _items(memory: Memory, name: str) -> list[str]:
    """Returns a text field without repeated items, which storing a memory drops."""
    value = getattr(memory, name)
    if isinstance(value, str):
        return [value]
    return list(dict.fromkeys(value))


def _digest_after_each_exchange(memory: Memory, turns: Sequence[Turn]) -> Iterator[Memory]:
    requests: list[str] = []
    prompt = answer = ""
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        if turn.role == "assistant":
            answer = turn.text
        else:
            prompt = turn.text
            # Three words, or 20 bytes for a script that has no spaces, made a prompt a request.
            if len(prompt.split(maxsplit=3)) >= 3 or len(prompt.encode()) >= 20:
                requests = [*requests, prompt][:8]
        if not following or (turn.role, following.role) == ("assistant", "user"):
            yield _digest(memory, requests, prompt, answer)


def _digest(memory: Memory, requests: list[str], last_prompt: str, last_answer: str) -> Memory:
    first_prompt = requests[0] if requests else last_prompt
    parts = {
        "Asked": clip(first_prompt, 400),
        "Last asked": clip(last_prompt, 300) if last_prompt != first_prompt else "",
        "Last answer": cut(last_answer, 900),
    }
    steps: list[str] = []
    if listed := _NEXT_STEPS.search(last_answer):
        first_paragraph = listed[1].strip().partition("\n\n")[0]
        steps = first_paragraph.splitlines()[:5]
    return replace(
        memory,
        title=clip(first_prompt, _TITLE_WIDTH),
        summary="\n\n".join(f"{label}: {text}" for label, text in parts.items() if text),
        gist=parts["Last answer"],
        key_points=[clip(request, 200) for request in requests],
        next_steps=[clip(_BULLET.sub("", step), 200) for step in steps],
    )
