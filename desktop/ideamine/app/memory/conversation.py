"""The operation that gives a page a memory's conversation, with its Markdown parsed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ideamine.app.arguments import Limit
from ideamine.app.context import App
from ideamine.app.memory import memory_lookup
from ideamine.app.memory.memories import conversation_id, first_page
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.memory import table
from ideamine.memory.model import Turn
from ideamine.notes.tree import Node


@dataclass(frozen=True)
class ShownTurn:
    role: Literal["user", "assistant"]
    at: str | None
    body: list[Node | str]
    is_markdown: bool
    """If not, its spaces and line breaks count."""


@dataclass(frozen=True, kw_only=True)
class Conversation(Reply):
    turns: list[ShownTurn]


@operation(internal=True)
def conversation(
    app: App, caller: Caller, *, id: str, from_turn: Limit = 0, up_to: str = ""
) -> Conversation:
    """About 20,000 characters of a memory's conversation, as trees to build elements from.

    With `up_to`, the turns up to the first that has those letters and digits, or none.
    """
    from ideamine.notes import chat_text  # It loads the Markdown parser.

    memory = memory_lookup.by_id(app, caller, id)
    if caller.source == "mcp":
        memory_lookup.require_remembered(memory)
    with app.archive.read() as db:
        rest = table.turns(db, conversation_id(db, memory), from_turn)
        turns = _up_to(rest, up_to) if up_to else first_page(rest)
    shown = []
    for turn in turns:
        is_markdown = turn.role == "assistant" or chat_text.looks_like_markdown(turn.text)
        body = chat_text.to_tree(turn.text, is_markdown=is_markdown)
        shown.append(ShownTurn(turn.role, turn.at, body, is_markdown))
    return Conversation(turns=shown)


def _up_to(turns: Iterable[Turn], letters: str) -> list[Turn]:
    passed = []
    for turn in turns:
        passed.append(turn)
        if letters in "".join(filter(str.isalnum, turn.text)):
            return passed
    return []
