"""The facts about how the user works."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.memory import instruction_files
from ideamine.app.models.calls import Shape, ask
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.base.projects import project_name
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.integrations import marked_blocks
from ideamine.memory import persona as memory_persona
from ideamine.memory import table, wording
from ideamine.memory.briefing import FACT
from ideamine.memory.persona import ROWS, Category, Fact, fact_id
from ideamine.store.jobs import Progress

_READ_BY_A_MODEL = 40
_FEWEST_AS_EVIDENCE = 2


@dataclass(frozen=True, kw_only=True)
class Persona(Reply):
    facts: list[Fact]
    untold: list[str]
    """The ids of those that do not fit into what a chat is told as it starts."""


@operation()
def persona(
    app: App,
    caller: Caller,
    *,
    add: Annotated[str, Field(max_length=500)] | None = None,
    category: Category | None = None,
    here: bool = False,
    mute: str | None = None,
    unmute: str | None = None,
    forget: str | None = None,
    replaces: str | None = None,
) -> Persona:
    """Every fact, after declaring one, or muting, unmuting or forgetting one by its id."""
    former, forget = replaces and _by_id(app, replaces), forget or replaces
    changed = []
    if add is not None:
        if not (text := " ".join(masked(add).split())):
            raise InvalidInput("Give the fact, such as: prefers short answers.")
        project = caller.project or None if here else None
        project = former.project if former else project
        changed.append(
            Fact(
                id=fact_id(text, project),
                category=category or (former.category if former else "style"),
                text=text,
                project=project,
                source="noted" if caller.source == "mcp" else "declared",
                state=former.state if former else "active",
                created=app.clock(),
            )
        )
    changed += [replace(_by_id(app, mute), state="muted")] if mute else []
    changed += [replace(_by_id(app, unmute), state="active")] if unmute else []
    changed += (
        [replace(_by_id(app, forget), state="forgotten", text="", evidence=[])] if forget else []
    )
    if changed:
        with app.archive.write() as db:
            ROWS.put(db, *reversed(changed))  # The new one last, as it may have the same id.
        instruction_files.refresh_persona(app)
    with app.archive.read() as db:
        listed = memory_persona.listed(db)
    nothing = "No facts. Try `ideamine persona add TEXT`, or `ideamine persona infer`."
    left_out = app.callbacks.left_out_at_chat_start(app)
    untold = [fact.id for fact in listed if FACT + fact.id in left_out]
    rows = [_row(fact) + wording.UNTOLD * (fact.id in untold) for fact in listed]
    rows += [wording.MEMORY_IS_OFF] if listed and not app.settings.is_on("memory") else []
    return Persona(facts=listed, untold=untold, message="\n".join(rows) or nothing)


def _by_id(app: App, fact_id: str) -> Fact:
    with app.archive.read() as db:
        if fact := memory_persona.by_id(db, fact_id):
            return fact
    raise NotFound(f"No fact {clip(fact_id, 40)!r}. `ideamine persona` shows their ids.")


def _row(fact: Fact) -> str:
    remarks = [
        fact.project and f"in {project_name(fact.project)}",
        fact.source == "inferred" and f"inferred from {', '.join(fact.evidence)}",
        fact.source == "noted" and "noted by Claude",
        fact.state == "muted" and "muted",
    ]
    said = "; ".join(str(each) for each in remarks if each)
    return f"{fact.id}  {fact.category:<13} {fact.text}" + (f" ({said})" if said else "")


class _Guess(Shape):
    category: Category
    text: str
    evidence: list[str]


class _Guesses(Shape):
    facts: list[_Guess]


@operation(runs="in_caller")
def infer_persona(
    app: App, caller: Caller, *, with_model: bool = False, wait: bool = True
) -> JobReply:
    """Look for facts in the memories. `with_model` is one call, and finds more than the stack."""

    def work(progress: Progress) -> JobReply:
        with app.archive.read() as db:
            memories = table.remembered(db, limit=1_000)
        found, shown = (
            memory_persona.inferred_from(memories, app.clock()),
            memories[:_READ_BY_A_MODEL],
        )
        if with_model and shown:
            data = {m.id: [m.title, *m.key_points] for m in shown}
            guesses = ask(app, "persona", data, _Guesses, progress.is_cancelled).value
            for guess in guesses.facts[:12]:
                text, evidence = (
                    clip(guess.text, 200),
                    [m.id for m in shown if m.id in guess.evidence],
                )
                if text and len(evidence) >= _FEWEST_AS_EVIDENCE:
                    found.append(
                        Fact(
                            id=memory_persona.fact_id(text, None),
                            category=guess.category,
                            text=text,
                            source="inferred",
                            evidence=evidence,
                            created=app.clock(),
                        )
                    )
        with app.archive.write() as db:
            memory_persona.take_inferred(db, found)
        instruction_files.refresh_persona(app)
        return JobReply(message=persona(app, caller).message)

    return as_job(app, "persona", work, wait=wait, started=JobReply())


@operation(runs="in_command")
def write_persona(app: App, caller: Caller, *, tools: list[str], remove: bool = False) -> Reply:
    """Keep the persona in a marked block of these tools' instructions, or take it out."""
    files = [marked_blocks.file_of(tool, caller.project) for tool in tools]
    if remove:
        files = files or [file for file, _ in marked_blocks.written(app.home, "persona")]
        changed = [file for file in files if marked_blocks.write(app.home, file, "persona", "")]
    elif files:
        changed = [file for file in files if instruction_files.write_persona(app, file)]
    else:
        raise InvalidInput(f"Name some of {', '.join(marked_blocks.TOOLS)}.")
    return Reply(
        message="\n".join(f"Changed {file}" for file in changed) or "Nothing had to change."
    )
