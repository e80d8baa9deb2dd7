"""Has a model judge the inbox, and saves what it says."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from sqlite3 import Connection
from zlib import crc32

from filelock import FileLock, Timeout

from ideamine.app.context import App
from ideamine.app.ideas import triage_input, wording
from ideamine.app.sync import hub_client
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput, Unreachable
from ideamine.base.text import count
from ideamine.builds import routing
from ideamine.ideas import table, verdicts
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import Idea
from ideamine.models.gateway import Purpose
from ideamine.models.runner import Answer, ModelFailure, Request
from ideamine.store import meta
from ideamine.store.jobs import Progress

BATCH = 20
_OFFERED = "offered_for_triage"


@dataclass
class Triaged:
    ideas: list[Idea] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why other ideas stay in the inbox."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    estimated: bool = False


def run(
    app: App,
    caller: Caller,
    progress: Progress,
    *,
    limit: int,
    purpose: Purpose = "triage",
    model: str | None = None,
    only: Sequence[str] = (),
) -> Triaged:
    """The oldest `limit` ideas that await triage, or `only` these uids, a batch to each call."""
    result = Triaged()
    with _alone(app, progress):
        with app.archive.read() as db:
            waiting = only or [idea.uid for idea in table.oldest_unjudged(db, limit)]
        for start in range(0, len(waiting), BATCH):
            progress.report(f"Triaging {count(len(waiting), 'idea')}: {start} done")
            with app.archive.read() as db:
                current = table.by_uids(db, waiting[start : start + BATCH])
            batch = [idea for idea in current if idea.awaits_triage]
            if not (batch := _claimed(app, batch, result) if purpose != "watch" else batch):
                continue
            try:
                _judge(app, caller, batch, progress, purpose, model, result)
            except ModelFailure as failure:
                if not result.ideas or failure.outcome == "cancelled":
                    raise
                result.problems.append(str(failure))
                break
    return result


def _claimed(app: App, ideas: list[Idea], result: Triaged) -> list[Idea]:
    """With the hub away, what the user asks for is done all the same."""
    with suppress(Unreachable):
        granted = hub_client.claim(app, [idea.uid for idea in ideas])
        if others := [idea.number for idea in ideas if idea.uid not in granted]:
            result.problems.append(f"Left {wording.numbers(others)} to another machine's triage.")
        return [idea for idea in ideas if idea.uid in granted]
    return ideas


@contextmanager
def _alone(app: App, progress: Progress) -> Iterator[None]:
    """Two triages at once, in whichever processes, would pay twice for the same ideas."""
    lock = FileLock(app.home.state / "triage.lock")
    while not lock.is_locked:
        with suppress(Timeout):
            lock.acquire(timeout=0.2)
        if not lock.is_locked:
            if progress.is_cancelled():
                raise ModelFailure("Cancelled.", "cancelled")
            progress.report("Waiting for another triage to end")
    try:
        yield
    finally:
        lock.release()


def _judge(
    app: App,
    caller: Caller,
    batch: list[Idea],
    progress: Progress,
    purpose: Purpose,
    model: str | None,
    result: Triaged,
) -> None:
    shown = triage_input.for_ideas(app, batch)
    seen = {idea.number: idea for idea in batch}

    def read(answer: Answer) -> tuple[list[verdicts.Judgement], list[str]]:
        content = answer.as_json()
        items = content.get("verdicts") if isinstance(content, dict) else None
        judgements, problems = parse_all(items if isinstance(items, list) else [], strict=True)
        strangers = [each.number for each in judgements if each.number not in seen]
        problems += [f"#{number} was not one of the ideas asked about." for number in strangers]
        if not (judgements := [each for each in judgements if each.number in seen]):
            reason = problems[0] if problems else "It held no verdict."
            message = f"The model's answer was of no use, so nothing changed. {reason}"
            raise ModelFailure(message, "bad_output", answer.usage)
        unanswered = seen.keys() - {each.number for each in judgements}
        return judgements, problems + [
            f"#{number} got no verdict." for number in sorted(unanswered)
        ]

    request = Request(
        system=shown.rubric,
        prompt=shown.data,
        schema=verdicts.SCHEMA,
        is_cancelled=progress.is_cancelled,
    )
    call = app.models.call(purpose, request, read, model=model, background=purpose == "watch")
    judgements, problems = call.value
    saved = save(app, caller, judgements, f"{call.model} (headless)", shown.projects, seen)
    result.ideas += saved.ideas
    result.problems += problems + saved.problems
    result.input_tokens += call.usage.input_tokens
    result.output_tokens += call.usage.output_tokens
    result.cost += call.usage.cost or 0
    result.estimated |= call.estimated


def parse_all(
    items: Sequence[object], *, strict: bool
) -> tuple[list[verdicts.Judgement], list[str]]:
    """The sound verdicts, one for each idea, and what is wrong with the others."""
    judgements: dict[int, verdicts.Judgement] = {}
    problems = []
    for item in items:
        try:
            judgement = verdicts.parse(item)
            if strict:
                verdicts.check_rating(item)
            judgements.setdefault(judgement.number, judgement)
        except InvalidInput as error:
            problems.append(str(error))
    return list(judgements.values()), problems


def save(
    app: App,
    caller: Caller,
    judgements: Sequence[verdicts.Judgement],
    by: str,
    projects: Mapping[str, str],
    seen: Mapping[int, Idea] | None = None,
) -> Triaged:
    """`seen` holds the ideas as the model saw them, if that is known."""
    result, learns = Triaged(), app.settings.is_on("learn_routing")
    with app.editing(caller, "triage") as editor:
        for judgement in judgements:
            number = judgement.number
            then = seen[number] if seen else next(iter(table.by_number(editor.db, number)), None)
            idea = then and table.by_uid(editor.db, then.uid)
            if not (then and idea) or idea.removed:
                result.problems.append(f"No idea #{number}.")
            elif idea.text != then.text or (not seen and _differs_from_offer(editor.db, idea)):
                result.problems.append(
                    f"#{number} was rewritten meanwhile, and is judged next time."
                )
            elif _judged_at(idea) == _judged_at(then):
                judged = verdicts.apply(editor, idea, judgement, by=by, projects=projects)
                result.ideas.append(_routed(editor, judged) if learns else judged)
    return result


def _routed(editor: Editor, idea: Idea) -> Idea:
    route = routing.of_idea(editor.db, idea)
    if not (route and idea.triage and route.model != idea.triage.model):
        return idea
    extra = {**idea.triage.extra, routing.JUDGED_MODEL: idea.triage.model}
    triage = replace(idea.triage, model=route.model, extra=extra)
    return editor.edit(idea, {"triage": triage.to_json()})


def _judged_at(idea: Idea) -> str | None:
    return idea.triage.at if idea.triage else None


def offer_to_chat(app: App, ideas: Sequence[Idea]) -> None:
    """Notes the texts that a chat's model is about to judge, as their checksums."""
    with app.archive.write() as db:
        meta.write(db, _OFFERED, {idea.uid: crc32(idea.text.encode()) for idea in ideas})


def _differs_from_offer(db: Connection, idea: Idea) -> bool:
    checksum = crc32(idea.text.encode())
    return bool((meta.read(db, _OFFERED) or {}).get(idea.uid, checksum) != checksum)
