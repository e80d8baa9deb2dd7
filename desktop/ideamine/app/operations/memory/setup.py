"""The memory's switch, its excluded projects, its log, and clients that have no hooks."""

from dataclasses import dataclass
from textwrap import indent

from ideamine.app.arguments import Limit
from ideamine.app.context import App
from ideamine.app.memory import exclusions, memory_store, recall
from ideamine.app.operation import Reply, operation
from ideamine.base import projects, resources
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.integrations import marked_blocks
from ideamine.memory import table
from ideamine.memory.happenings import Happening
from ideamine.store.jobs import Job


@dataclass(frozen=True, kw_only=True)
class State(Reply):
    on: bool
    excluded: list[str]
    counts: dict[str, int]
    sources: list[str]
    """The tools whose history is on this machine."""
    last_import: Job | None


@operation()
def memory(
    app: App,
    caller: Caller,
    *,
    on: bool | None = None,
    exclude: str | None = None,
    include: str | None = None,
) -> State:
    """How memory stands. `on` switches it; `exclude` and `include` take a folder."""
    from ideamine.interop.transcripts.sources import SOURCES

    if on is not None:
        app.settings.set("memory", "on" if on else "off")
    remarks = []
    if exclude:
        remarks = exclusions.exclude(app, caller, exclude)
    elif include:
        remarks = exclusions.include(app, caller, include)
    with app.archive.read() as db:
        counts = table.tier_counts(db)
    is_on, excluded = app.settings.is_on("memory"), memory_store.excluded(app)
    sources = [name for name, s in SOURCES.items() if s.usual_place and s.usual_place().exists()]
    held = ", ".join(f"{number:,} {tier}" for tier, number in counts.items())
    lines = [f"Memory is {'on' if is_on else 'off'} · {held if any(counts.values()) else 'empty'}"]
    if on:
        lines.append("Each chat is kept on this machine as it ends, and later ones are told of it.")
    lines += [f"Excluded: {each}" for each in excluded]
    lines += remarks
    if not exclude and sources and not any(counts.values()):
        lines.append(f"Take your history in with `ideamine import {'`, `… '.join(sources)}`.")
    return State(
        on=is_on,
        excluded=excluded,
        counts=counts,
        sources=sources,
        last_import=next(iter(app.jobs.latest(1, "import")), None),
        message="\n".join(lines),
    )


@dataclass(frozen=True, kw_only=True)
class Log(Reply):
    happenings: list[Happening]
    """The latest first."""
    cursor: int


@operation()
def memory_log(app: App, caller: Caller, *, limit: Limit = 20, after: Limit = 0) -> Log:
    """What each chat was told and has asked for. `after` takes an earlier reply's cursor."""
    latest, cursor = app.happenings.latest(limit or -1, after)
    blocks = [
        " · ".join(
            filter(
                None,
                [
                    local_time(h.at),
                    h.kind,
                    h.project and projects.project_name(h.project),
                    h.session,
                ],
            )
        )
        + f"\n{indent(h.text, '  ')}"
        for h in reversed(latest)
    ]
    return Log(
        happenings=latest, cursor=cursor, message="\n".join(blocks) or "Nothing has happened yet."
    )


@operation(uses_archive=False)
def instructions(
    app: App, caller: Caller, *, tool: str | None = None, remove: bool = False
) -> Reply:
    """Tell a tool that has no hooks to use memory. With no `tool`, the text to paste."""
    text = (resources.PROMPTS / "instructions.md").read_text(encoding="utf-8").strip()
    if tool:
        files = [marked_blocks.file_of(tool, recall.project_of(caller))]
    elif remove:
        files = [file for file, _ in marked_blocks.written(app.home, "memory")]
    else:
        return Reply(message=text)
    changed = [
        f for f in files if marked_blocks.write(app.home, f, "memory", "" if remove else text)
    ]
    return Reply(
        message="\n".join(f"Changed {file}" for file in changed) or "Nothing had to change."
    )
