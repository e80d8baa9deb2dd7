"""The operations that forget, erase and restore one memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ideamine.app import indexing
from ideamine.app.arguments import Text
from ideamine.app.context import App
from ideamine.app.memory import chat_traces, memory_lookup, memory_store
from ideamine.app.operation import Reply, operation
from ideamine.app.sync import hub_client
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.text import count
from ideamine.council import runs
from ideamine.ideas.table import numbers_captured_in
from ideamine.memory import reminders, table
from ideamine.memory.entries import Entry
from ideamine.memory.model import Memory


@dataclass(frozen=True, kw_only=True)
class AffectedMemories(Reply):
    memories: Sequence[Memory]


@operation(runs="in_command", only_if={"purge": [True]})
def forget(app: App, caller: Caller, *, what: Text, purge: bool = False) -> AffectedMemories:
    """Forget a memory, by its id or a description. Unless `purge`, it can be restored.

    A chat takes its prompts along, the ideas' contexts that quote it, and what only it has stated.
    """
    if not what.strip():
        raise InvalidInput("Give the id of a memory, or describe it.")
    memory, *others = memory_lookup.best_for(app, caller, what)
    # A purge cannot be undone, so it never acts on a guess.
    is_by_id = memory.id.startswith(what.strip())
    if others or (purge and not is_by_id):
        choices = (memory_lookup.as_shown_to(caller, choice) for choice in (memory, *others))
        named = "; ".join(f'{choice.id} "{choice.title}"' for choice in choices)
        raise Conflict(f"Nothing was forgotten. Give the id of the one that you mean: {named}.")
    if purge:
        return _purge(app, memory)
    title = memory_lookup.as_shown_to(caller, memory).title  # While it may still be shown.
    memory = replace(memory, forgotten=app.clock(), collapsed=False)
    moved = chat_traces.store(app, memory)
    indexing.refresh_memory(app)
    report = f'Forgot "{title}"{_mention_entries(moved)}.'
    if caller.source != "web":  # A page has a button for it.
        report += f" `ideamine memory restore {memory.id}` brings it back."
    lines = [report, *_file_warnings(app)]
    memories = [memory_lookup.as_shown_to(caller, memory)]
    return AffectedMemories(memories=memories, message="\n".join(lines))


@operation()
def restore_memory(app: App, caller: Caller, *, id: str) -> AffectedMemories:
    """Bring a forgotten memory back, with all that went with it."""
    memory = replace(memory_lookup.by_id(app, caller, id), forgotten=None, collapsed=False)
    moved = chat_traces.store(app, memory)
    memory_store.refresh_derived(app, memory)
    message = f'Restored "{memory.title}"{_mention_entries(moved)}.'
    return AffectedMemories(memories=[memory], message=message)


def _purge(app: App, memory: Memory) -> AffectedMemories:
    erased = chat_traces.erase(app, memory.id)
    app.callbacks.scrub(app)
    lines = [
        f"Erased {memory.id}{_mention_entries(erased)}. "
        "Older backups still have it, and so may the tool that it came from."
    ]
    if memory.kind == "chat" and memory.session:
        lines += _describe_what_remains(app, memory.session)
    return AffectedMemories(memories=[], message="\n".join([*lines, *_file_warnings(app)]))


def _mention_entries(entries: Sequence[Entry]) -> str:
    """Returns a clause that counts the entries which followed a memory, if any did."""
    if not entries:
        return ""
    clause = f", with {count(len(entries), 'statement')} from it"
    rules = sum(entry.kind == "rule" for entry in entries)
    if rules:
        clause += f" ({count(rules, 'rule')})"
    return clause


def _file_warnings(app: App) -> list[str]:
    if problem := chat_traces.files_problem(app):
        return [f"! A note may still quote it, until ideamine can rewrite that. {problem}"]
    return []


def _describe_what_remains(app: App, session: str) -> list[str]:
    """Names what the user chose to keep from an erased chat, and a hub that has its prompts."""
    with app.archive.read() as db:
        kept = [f"idea #{number}" for number in numbers_captured_in(db, session)]
        kept += [f"saved context {saved.id}" for saved in table.MEMORIES.find(db, session=session)]
        kept += [f"reminder {reminder.id}" for reminder in reminders.ROWS.find(db, session=session)]
        for run in runs.on_ideas_from_chat(db, session):
            kept.append(f"what the council wrote in {run.id}")
        has_own_hub = hub_client.has_native_hub(app, db)
    lines = []
    if kept:
        lines.append(f"What you kept from it stays: {', '.join(kept)}.")
    if has_own_hub:
        lines.append("The hub erases its prompts at the next sync.")
    elif hub_client.hub_url(app):
        lines.append("The Node plugin's hub keeps the prompts that it was sent.")
    return lines
