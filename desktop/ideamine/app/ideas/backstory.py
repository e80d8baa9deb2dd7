"""All that this machine knows of an idea besides its record."""

from dataclasses import dataclass
from textwrap import indent

from ideamine.app.context import App
from ideamine.app.ideas import capture_context, relevant_memory
from ideamine.app.operation import Id, Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.builds import routing
from ideamine.builds.table import ROWS
from ideamine.ideas import changes
from ideamine.ideas.model import OPEN_LANES, Idea
from ideamine.ideas.table import named
from ideamine.memory import table
from ideamine.memory.model import id_for


@dataclass(frozen=True)
class Attempt:
    started: str
    line: str
    commits: list[str]


@dataclass(frozen=True)
class Backstory:
    context: dict[str, str]
    chat: str | None
    """The memory of the chat that it was caught in."""
    memory: list[str]
    builds: list[Attempt]
    routing: str
    overwritten: dict[str, str]
    """The title or text that lost to an edit on another machine."""

    @property
    def text(self) -> str:
        sections = {
            "overwritten by an edit that had not seen it": [
                f"{name:<9}{value}" for name, value in self.overwritten.items()
            ],
            "context": [f"{label:<9}{value}" for label, value in self.context.items()]
            + ([f"{'chat':<9}ideamine memory show {self.chat}"] if self.chat else []),
            "memory": self.memory,
            "builds": [
                "\n  ".join([f"{local_time(each.started)}  {each.line}", *each.commits])
                for each in self.builds
            ],
            "model": [self.routing] if self.routing else [],
        }
        blocks = ((name, "\n".join(lines)) for name, lines in sections.items() if lines)
        return "".join(f"\n\n{name}\n{indent(block, '  ')}" for name, block in blocks)


def backstory_of(app: App, idea: Idea, *, with_memory: bool = True) -> Backstory:
    with app.archive.read() as db:
        built = ROWS.find(db, idea=idea.uid, order_by="started")
        chat = table.by_id(db, id_for("claude-code", idea.session or ""))
        history = changes.of_idea(db, idea.uid)
    is_open = idea.lane in OPEN_LANES
    route = route_of(app, idea) if is_open else None
    return Backstory(
        context=capture_context.facts(app, idea),
        chat=chat.id if chat and not chat.forgotten else None,
        memory=relevant_memory.bearing_on(app, idea.text, idea.project, relevant_memory.FOR_A_BUILD)
        if is_open and with_memory
        else [],
        builds=[Attempt(each.started, each.line, each.commits) for each in built],
        routing=f"{route.model}. {route.why}" if route and route.why else "",
        overwritten=changes.overwritten(history),
    )


def route_of(app: App, idea: Idea) -> routing.Route | None:
    with app.archive.read() as db:
        return routing.of_idea(db, idea) if app.settings.is_on("learn_routing") else None


@dataclass(frozen=True, kw_only=True)
class Story(Reply):
    backstory: Backstory


@operation(tag="loop")
def backstory(app: App, caller: Caller, *, id: Id) -> Story:
    """An idea's context, its builds, and what the memory has on it."""
    with app.archive.read() as db:
        (idea,) = named(db, [id], removed=True)
    return Story(backstory=(found := backstory_of(app, idea)), message=found.text.strip())
