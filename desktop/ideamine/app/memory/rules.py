"""The operations that list the standing rules, and accept or drop proposals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ideamine.app import privacy, projects
from ideamine.app.context import App
from ideamine.app.memory import entry_store, instruction_files
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.text import count
from ideamine.memory import briefing, entries, replacements, wording
from ideamine.memory.entries import Entry, State
from ideamine.memory.replacements import Replacement
from ideamine.notes.access import audience_of

# In place of an id to drop, this word stands for every proposal.
_EVERY_PROPOSAL = "proposed"
# A chat is no place for hundreds of rows.
_MAX_ROWS_IN_A_CHAT = 20


@dataclass(frozen=True, kw_only=True)
class Rules(Reply):
    rules: list[Entry]
    proposed: list[Entry]
    replaced: list[Replacement]
    untold: list[str]
    """The ids of the rules that do not fit into the context injected as a chat starts."""
    is_memory_on: bool


@operation(runs="in_command", only_if={"graduate": [True, False]})
def rules(app: App, caller: Caller, *, graduate: bool | None = None) -> Rules:
    """Every standing rule, the strongest first.

    `graduate` turns on or off that repeated rules are written into CLAUDE.md.
    """
    now = app.clock()
    changed_files = []
    if graduate is not None:
        app.settings.set("graduate_rules", "on" if graduate else "off")
        changed_files = instruction_files.write_rules(app)
    with app.archive.read() as db:
        active = briefing.strongest_first(entries.rules_in_state(db, "active"), now)
        proposed = entries.rules_in_state(db, "proposed")
        replaced = replacements.of_rules(db)
    audience = audience_of(caller)
    active = privacy.allowed_entries(app, audience, active)
    left_out = app.callbacks.left_out_at_chat_start(app)
    reply = Rules(
        rules=active,
        proposed=privacy.allowed_entries(app, audience, proposed),
        replaced=privacy.allowed_replacements(app, audience, replaced),
        untold=[rule.id for rule in active if rule.id in left_out],
        is_memory_on=app.settings.is_on("memory"),
    )
    blocks = _format_sections(app, caller, reply, now)
    if not reply.is_memory_on:
        blocks.append(wording.MEMORY_IS_OFF)
    repeated = sum(map(briefing.can_graduate, active))
    if repeated and not app.settings.is_on("graduate_rules"):
        blocks.append(
            f"`ideamine rules --graduate` puts {count(repeated, 'repeated rule')} in CLAUDE.md."
        )
    blocks += [f"Changed {file}" for file in changed_files]
    return replace(reply, message="\n\n".join(blocks))


@dataclass(frozen=True, kw_only=True)
class RuleDecisions(Reply):
    entries: list[Entry]


@operation()
def decide_rules(
    app: App,
    caller: Caller,
    *,
    accept: Sequence[str] = (),
    drop: Sequence[str] = (),
    propose: Sequence[str] = (),
    expected_state: State | None = None,
) -> RuleDecisions:
    """Accept rules, drop them, or make proposals of them. Dropping `proposed` drops all those.

    If one of the rules is no longer in the `expected_state`, nothing changes.
    """
    if caller.source == "mcp":
        raise Conflict("Only the user can decide on a rule.")
    # Every id is checked before anything changes.
    all_proposals = []
    if _EVERY_PROPOSAL in drop:
        with app.archive.read() as db:
            all_proposals = entries.rules_in_state(db, "proposed")
    to_accept = [entry_store.by_id(app, typed) for typed in accept]
    to_drop = [entry_store.by_id(app, typed) for typed in drop if typed != _EVERY_PROPOSAL]
    to_propose = [entry_store.by_id(app, typed) for typed in propose]
    for entry in (*to_accept, *to_drop, *to_propose):
        if entry.kind != "rule":
            raise InvalidInput(f"{entry.id} is no rule. `ideamine focus` shows and changes it.")
        if expected_state:
            entry_store.require_state(entry, expected_state)

    now = app.clock()
    changed = [replace(rule, state="retracted", updated=now) for rule in (*all_proposals, *to_drop)]
    changed += [replace(rule, state="proposed") for rule in to_propose]
    revisions = entry_store.store(app, *changed)
    # Proposals that are dropped all at once are only counted.
    lines = [wording.entry_row(rule, now) for rule in changed[len(all_proposals) :]]
    if _EVERY_PROPOSAL in drop:
        lines.append(f"Dropped {count(len(all_proposals), 'proposal')}.")
    for rule in to_accept:
        result = entry_store.activate(app, rule)
        changed.append(result.entry)
        lines += result.format_lines(now)
        revisions += result.revisions
    entry_store.offer_undo(app, caller, revisions)
    return RuleDecisions(entries=changed, message="\n".join(lines))


def _format_sections(app: App, caller: Caller, reply: Rules, now: str) -> list[str]:
    """Formats the active, the proposed and the replaced rules, each as a block if there are any."""
    names = projects.project_names(app)
    command = "/ideas-rules " if caller.source == "hook" else "ideamine rules --"
    limit = _MAX_ROWS_IN_A_CHAT if caller.source in ("hook", "mcp") else None
    active_rows = []
    for rule in reply.rules:
        row = wording.entry_row(rule, now, names=names)
        if rule.id in reply.untold:
            row += wording.DOES_NOT_FIT
        active_rows.append(row)
    if not active_rows:
        active_rows.append(
            'No rules. Say one in a chat, such as "always run the tests before committing".'
        )
    sections = {
        "": active_rows,
        f"Proposed, and told to no chat (`{command}accept ID`, `{command}drop ID`):": [
            wording.entry_row(rule, now, names=names) for rule in reply.proposed
        ],
        f"Replaced (`{command}restore ID`):": [
            wording.replacement_row(replacement, now) for replacement in reply.replaced
        ],
    }
    return [
        wording.section(heading, rows, limit, "ideamine rules")
        for heading, rows in sections.items()
        if rows
    ]
