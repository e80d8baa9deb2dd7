"""Shows the user an idea that has waited, when a prompt comes near it."""

from collections.abc import Callable
from datetime import timedelta

from ideamine.app.context import App
from ideamine.app.ideas.capture_history import is_telling
from ideamine.base.caller import Caller
from ideamine.base.clock import age, shifted
from ideamine.base.projects import project_of
from ideamine.base.text import clip
from ideamine.chats import prose, routine
from ideamine.ideas import waiting
from ideamine.ideas.model import Idea
from ideamine.memory.events import INJECTED, Event

_SHOWN = "a waiting idea"
_WAITED, _REST = timedelta(days=7), timedelta(days=7)
_SHORTEST_PROMPT, _WORDS_READ = 20, 30
# Below the model's threshold for a duplicate, since near is enough.
_LEAST_MARGIN = -0.1


def start(app: App, caller: Caller, prompt: str) -> Callable[[], str]:
    """The result gives the line, if any, and counts it as shown."""
    is_wanted = app.settings.is_on("resurface") and len(prompt.encode()) >= _SHORTEST_PROMPT
    if not (
        is_wanted and caller.session and routine.topic(prompt)
    ) or _SHOWN in app.events.injected(caller.session):
        return lambda: ""
    now, project = app.clock(), (caller.folder and project_of(caller.folder)) or None
    before = shifted(now, -_WAITED)
    with app.archive.read() as db:
        if not waiting.has_any_from_before(db, before, project):
            return lambda: ""
    asked = prose.plan_name(prompt) if prompt.startswith(prose.PLAN_PROMPT) else prompt[:1_000]
    looking = app.finder.start_looking_near(asked := " ".join(asked.split()[:_WORDS_READ]))

    def finish() -> str:
        near = [
            idea
            for each in looking()
            if each.margin >= _LEAST_MARGIN and (idea := each.idea).lane in waiting.LANES
            if idea.created < before
            and idea.project in (None, project)
            and is_telling(each, asked, is_a_prompt=True)
        ]
        if not (near and (due := _first_due(app, near, now))):
            return ""
        said, keys = f"Showed you #{due.number}. The model did not see it.", [_SHOWN, due.uid]
        app.events.record(Event(now, INJECTED, caller.session, project, said, keys))
        return (
            f"💡 Near this, from {age(due.created, now)}: #{due.number} {clip(due.title, 70)}"
            f" (/ideas-go {due.number}, /ideas-snooze {due.number})"
        )

    return finish


def _first_due(app: App, ideas: list[Idea], now: str) -> Idea | None:
    resting = app.events.injected_since([idea.uid for idea in ideas], shifted(now, -_REST))
    with app.archive.read() as db:
        return next(
            (idea for idea in waiting.ready(db, ideas, now) if idea.uid not in resting), None
        )
