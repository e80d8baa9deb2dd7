"""The standing rules, and the proposals that wait for the user's word."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ideamine.app import privacy, projects
from ideamine.app.context import App
from ideamine.app.memory import entry_store, instruction_files
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.text import count
from ideamine.memory import entries, replacements, wording
from ideamine.memory.briefing import is_ripe, strongest
from ideamine.memory.entries import Entry
from ideamine.memory.replacements import Replacement
from ideamine.notes.access import audience_of

_EVERY_PROPOSAL = "proposed"
# A chat is no place for hundreds of rows.
_ROWS_IN_A_CHAT = 20


@dataclass(frozen=True, kw_only=True)
class Rules(Reply):
    rules: list[Entry]
    proposed: list[Entry]
    replaced: list[Replacement]
    untold: list[str]
    """The ids of the rules that do not fit into what a chat is told as it starts."""
    is_memory_on: bool


@operation(runs="in_command", only_if={"graduate": [True, False]})
def rules(app: App, caller: Caller, *, graduate: bool | None = None) -> Rules:
    """Every standing rule, the strongest first. `graduate` gives or takes back consent."""
    now, changed, names = app.clock(), [], projects.project_names(app)
    if graduate is not None:
        app.settings.set("graduate_rules", "on" if graduate else "off")
        changed = instruction_files.write_rules(app)
    with app.archive.read() as db:
        holding = strongest(entries.rules_in_state(db, "active"), now)
        proposed, replaced = entries.rules_in_state(db, "proposed"), replacements.of_rules(db)
    audience = audience_of(caller)
    holding = privacy.allowed_entries(app, audience, holding)
    proposed = privacy.allowed_entries(app, audience, proposed)
    replaced = privacy.allowed_replacements(app, audience, replaced)
    untold, is_on = app.callbacks.left_out_at_chat_start(app), app.settings.is_on("memory")
    command = "/ideas-rules " if caller.source == "hook" else "ideamine rules --"
    sections = {
        "": [
            wording.entry_row(rule, now, names=names) + wording.UNTOLD * (rule.id in untold)
            for rule in holding
        ],
        f"Proposed, and told to no chat (`{command}accept ID`, `{command}drop ID`):": [
            wording.entry_row(rule, now, names=names) for rule in proposed
        ],
        f"Replaced (`{command}restore ID`):": [wording.replacement_row(r, now) for r in replaced],
    }
    most = _ROWS_IN_A_CHAT if caller.source in ("hook", "mcp") else None
    blocks = [
        wording.section(heading, rows, most, "ideamine rules") for heading, rows in sections.items()
    ]
    if not holding:
        blocks[0] = 'No rules. Say one in a chat, such as "always run the tests before committing".'
    if not is_on:
        blocks.append(wording.MEMORY_IS_OFF)
    if (ripe := sum(map(is_ripe, holding))) and not app.settings.is_on("graduate_rules"):
        blocks.append(
            f"`ideamine rules --graduate` puts {count(ripe, 'repeated rule')} in CLAUDE.md."
        )
    return Rules(
        rules=holding,
        proposed=proposed,
        replaced=replaced,
        untold=[rule.id for rule in holding if rule.id in untold],
        is_memory_on=is_on,
        message="\n\n".join(filter(None, [*blocks, *(f"Changed {file}" for file in changed)])),
    )


@dataclass(frozen=True, kw_only=True)
class Decided(Reply):
    entries: list[Entry]


@operation()
def decide_rules(
    app: App,
    caller: Caller,
    *,
    accept: Sequence[str] = (),
    drop: Sequence[str] = (),
    propose: Sequence[str] = (),
) -> Decided:
    """Let rules hold, drop them, or make proposals of them. Dropping `proposed` drops all those."""
    if caller.source == "mcp":
        raise Conflict("Only the user can decide on a rule.")
    with app.archive.read() as db:
        waiting = entries.rules_in_state(db, "proposed") if _EVERY_PROPOSAL in drop else []
    accepted, dropped, proposed = (
        [entry_store.by_id(app, each) for each in ids if ids is not drop or each != _EVERY_PROPOSAL]
        for ids in (accept, drop, propose)
    )
    if other := next((e for e in (*accepted, *dropped, *proposed) if e.kind != "rule"), None):
        raise InvalidInput(f"{other.id} is no rule. `ideamine focus` shows and changes it.")
    now = app.clock()
    changed = [replace(each, state="retracted", updated=now) for each in (*waiting, *dropped)]
    changed += [replace(each, state="proposed") for each in proposed]
    entry_store.store(app, *changed)
    lines = [wording.entry_row(each, now) for each in changed[len(waiting) :]]
    lines += [f"Dropped {count(len(waiting), 'proposal')}."] * (_EVERY_PROPOSAL in drop)
    for rule in accepted:
        stated = entry_store.let_hold(app, rule)
        changed.append(stated.entry)
        lines += [wording.entry_row(stated.entry, now), *map(wording.replacing, stated.replaced)]
    return Decided(entries=changed, message="\n".join(lines))
