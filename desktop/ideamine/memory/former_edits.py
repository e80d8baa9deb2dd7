"""Which fields of a chat the user edited under release 1.0.0, which noted only that some were.

Its digest was made of verbatim parts of the turns, so it can be made again and compared.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ideamine.base.text import clip, cut
from ideamine.memory.model import WORDED, Memory, Turn

_NEXT_STEPS = re.compile(
    r"(?:^\W{0,9}(?:next steps?|next|to ?do|remaining)\W*?(?::\**|$)|\. \**next steps?\**:\**)(.*)",
    re.I | re.M | re.S,
)


def has_a_title_of_its_own(memory: Memory, turns: Sequence[Turn]) -> bool:
    return memory.title not in {clip(turn.text, 80) for turn in turns if turn.role == "user"}


def unedited(memory: Memory, turns: Sequence[Turn], own_title: str | None) -> Memory:
    """As it was digested. The first edit froze it, so that may have been at any exchange's end."""

    def likeness(state: Memory) -> int:
        return sum(_said(state, name) == _said(memory, name) for name in WORDED[1:])

    found = max(reversed(list(_states(memory, turns))), key=likeness, default=memory)
    is_renamed = has_a_title_of_its_own(memory, turns) and memory.title != clip(own_title or "", 80)
    alike: dict[str, Any] = {
        name: getattr(memory, name)
        for name in WORDED[1:]
        if _said(found, name) == _said(memory, name)
    }
    return replace(
        found, **alike, title=found.title if is_renamed else memory.title, written_by="import"
    )


def _said(memory: Memory, name: str) -> list[str]:
    value = getattr(memory, name)
    return [value] if isinstance(value, str) else list(dict.fromkeys(value))


def _states(memory: Memory, turns: Sequence[Turn]) -> Iterator[Memory]:
    requests, prompt, answer = list[str](), "", ""
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        if turn.role == "assistant":
            answer = turn.text
        elif len((prompt := turn.text).split(maxsplit=3)) >= 3 or len(prompt.encode()) >= 20:
            requests = [*requests, prompt][:8]
        if following and (turn.role, following.role) != ("assistant", "user"):
            continue
        first, listed = [*requests, prompt][0], _NEXT_STEPS.search(answer)
        parts = {
            "Asked": clip(first, 400),
            "Last asked": clip(prompt, 300) if prompt != first else "",
            "Last answer": cut(answer, 900),
        }
        steps = listed[1].strip().partition("\n\n")[0].splitlines()[:5] if listed else []
        yield replace(
            memory,
            title=clip(first, 80),
            summary="\n\n".join(f"{label}: {text}" for label, text in parts.items() if text),
            gist=parts["Last answer"],
            key_points=[clip(each, 200) for each in requests],
            next_steps=[clip(re.sub(r"^\s*(?:[-*•]|\d+[.)])\s*", "", s), 200) for s in steps],
        )
