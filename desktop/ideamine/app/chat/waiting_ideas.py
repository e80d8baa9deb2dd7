"""Shows the user an idea that has waited, when a prompt comes near it. No model sees it."""

from collections.abc import Callable
from datetime import timedelta

from ideamine.app.context import App
from ideamine.app.ideas.capture_history import is_distinctive
from ideamine.base.caller import Caller
from ideamine.base.clock import age, shift_time
from ideamine.base.projects import project_of
from ideamine.base.text import clip
from ideamine.chats import prose, routine
from ideamine.ideas import waiting
from ideamine.ideas.model import Idea
from ideamine.memory.events import INJECTED, MemoryEvent

# Logged among a chat's keys, so that it is shown one such idea at most.
_SHOWN = "a waiting idea"
# The user still has a newer idea in mind, and one that was shown this recently.
_MIN_AGE = timedelta(days=7)
_PAUSE = timedelta(days=7)
_MIN_PROMPT_BYTES = 20
# An idea is short, so only the start of a prompt is compared with it.
_MAX_WORDS = 30
# Below the embedder's threshold for a duplicate, since near is enough.
_MIN_MARGIN = -0.1


def start(app: App, caller: Caller, prompt: str) -> Callable[[], str]:
    """Starts the search in another thread, and returns the function that finishes it.

    That function returns the line for the user, or nothing, and logs the idea as shown.
    """
    if not _is_wanted(app, caller, prompt):
        return lambda: ""
    now = app.clock()
    cutoff = shift_time(now, -_MIN_AGE)
    project = None
    if caller.folder:
        project = project_of(caller.folder) or None
    with app.archive.read() as db:
        if not waiting.has_any_from_before(db, cutoff, project):
            return lambda: ""
    query = _query_for(prompt)
    wait_for_matches = app.finder.start_finding_similar(query)

    def finish() -> str:
        ideas = [
            match.idea
            for match in wait_for_matches()
            if match.margin >= _MIN_MARGIN
            and match.idea.lane in waiting.UNSTARTED_LANES
            and match.idea.created < cutoff
            and match.idea.project in (None, project)
            and is_distinctive(match, query, is_a_prompt=True)
        ]
        idea = _first_to_show(app, ideas, now)
        if not idea:
            return ""
        summary = f"Showed you #{idea.number}. The model did not see it."
        keys = [_SHOWN, idea.uid]
        app.events.record(MemoryEvent(now, INJECTED, caller.session, project, summary, keys))
        return (
            f"💡 Near this, from {age(idea.created, now)}: #{idea.number} {clip(idea.title, 70)}"
            f" (/ideas-go {idea.number}, /ideas-snooze {idea.number})"
        )

    return finish


def _is_wanted(app: App, caller: Caller, prompt: str) -> bool:
    if not app.settings.is_on("resurface") or len(prompt.encode()) < _MIN_PROMPT_BYTES:
        return False
    if not caller.session or not routine.topic(prompt):
        return False
    return _SHOWN not in app.events.injected(caller.session)


def _query_for(prompt: str) -> str:
    """Returns the first words of a prompt or, if it hands Claude a plan, of the plan's name."""
    text = prompt[:1_000]
    if prompt.startswith(prose.PLAN_PROMPT):
        text = prose.plan_name(prompt)
    return " ".join(text.split()[:_MAX_WORDS])


def _first_to_show(app: App, ideas: list[Idea], now: str) -> Idea | None:
    """Returns the first idea that is ready to be built, and was not shown lately."""
    if not ideas:
        return None
    shown = app.events.injected_since([idea.uid for idea in ideas], shift_time(now, -_PAUSE))
    with app.archive.read() as db:
        for idea in waiting.ready(db, ideas, now):
            if idea.uid not in shown:
                return idea
    return None
