"""An idea's backstory: its capture context, relevant memory, builds and overwritten edits."""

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
from ideamine.ideas.table import resolve_references
from ideamine.memory import table
from ideamine.memory.model import id_for


@dataclass(frozen=True)
class Attempt:
    """One build of the idea. `line` sums up its outcome, time and cost."""

    started: str
    line: str
    commits: list[str]


@dataclass(frozen=True)
class Backstory:
    """What this machine knows of an idea besides its record."""

    context: dict[str, str]
    chat: str | None
    """The id of the memory of the chat that it was captured in."""
    memory: list[str]
    builds: list[Attempt]
    routing: str
    """Which model routing has moved it to and why, or empty."""
    overwritten: dict[str, str]
    """The title or text that lost to an edit on another machine."""

    @property
    def text(self) -> str:
        """The sections that are not empty, each after a blank line, to follow the idea's text."""
        overwritten = [f"{name:<9}{value}" for name, value in self.overwritten.items()]
        context = [f"{label:<9}{value}" for label, value in self.context.items()]
        if self.chat:
            context.append(f"{'chat':<9}ideamine memory show {self.chat}")
        builds = []
        for build in self.builds:
            builds.append(f"{local_time(build.started)}  {build.line}")
            builds += [f"  {commit}" for commit in build.commits]
        sections = {
            "overwritten by an edit that had not seen it": overwritten,
            "context": context,
            "memory": self.memory,
            "builds": builds,
            "model": [self.routing] if self.routing else [],
        }
        text = ""
        for heading, lines in sections.items():
            if lines:
                text += f"\n\n{heading}\n" + indent("\n".join(lines), "  ")
        return text


@dataclass(frozen=True, kw_only=True)
class BackstoryReply(Reply):
    backstory: Backstory


@operation(tag="loop")
def backstory(app: App, caller: Caller, *, id: Id) -> BackstoryReply:
    """Show an idea's context, its builds, and what the memory has on it."""
    with app.archive.read() as db:
        (idea,) = resolve_references(db, [id], removed=True)
    story = load_backstory(app, idea)
    return BackstoryReply(backstory=story, message=story.text.strip())


def load_backstory(app: App, idea: Idea, *, with_memory: bool = True) -> Backstory:
    """Gathers an idea's backstory. Without `with_memory`, it skips the search of the memory."""
    with app.archive.read() as db:
        builds = ROWS.find(db, idea=idea.uid, order_by="started")
        chat = table.by_id(db, id_for("claude-code", idea.session or ""))
        history = changes.for_idea(db, idea.uid)

    # Routing and memory are advice for a build, of which a closed idea needs none.
    is_open = idea.lane in OPEN_LANES
    route = current_route(app, idea) if is_open else None
    context = capture_context.facts(app, idea)
    memory = []
    if is_open and with_memory:
        budget = relevant_memory.BUILD_BUDGET
        memory = relevant_memory.lines_for(app, idea.text, idea.project, budget)
    return Backstory(
        context=context,
        chat=chat.id if chat and not chat.forgotten else None,
        memory=memory,
        builds=[Attempt(build.started, build.summary, build.commits) for build in builds],
        routing=f"{route.model}. {route.why}" if route and route.why else "",
        overwritten=changes.lost_to_conflicts(history),
    )


def current_route(app: App, idea: Idea) -> routing.Route | None:
    """Returns the model that routing gives an idea now, or None if it is off or does not apply."""
    with app.archive.read() as db:
        if not app.settings.is_on("learn_routing"):
            return None
        return routing.route_idea(db, idea)
