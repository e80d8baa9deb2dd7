"""Imports IdeaClyst's runs, and exports all that the council has found as one document."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from json import JSONDecodeError

from pydantic import ValidationError

from ideamine.app.arguments import caller_path
from ideamine.app.context import App
from ideamine.app.council import discovery, packets, radar, roadmaps, validation
from ideamine.app.memory import entry_store
from ideamine.app.operation import Reply, first_problem, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import read_time
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.base.inert_markdown import inert
from ideamine.base.secrets import masked
from ideamine.base.text import clip, count
from ideamine.council.runs import Run
from ideamine.council.writing import blocks, plain
from ideamine.interop import ideaclyst
from ideamine.memory import entries
from ideamine.memory.entries import Entry
from ideamine.memory.model import id_for


@dataclass(frozen=True, kw_only=True)
class Taken(Reply):
    runs: int
    decisions: int
    skipped: list[str] = field(default_factory=list)


@operation(tag="council", runs="in_command")
def import_ideaclyst(app: App, caller: Caller, *, path: str = ".") -> Taken:
    """Take in IdeaClyst's runs and decisions. Its files are only read."""
    place, now = caller_path(path, caller), app.clock()
    files, logs = ideaclyst.run_files(place), ideaclyst.decision_files(place)
    if not (files or logs):
        raise NotFound(f"{place} holds no runs. Give the path of a .ideaclyst folder.")
    found: list[Run] = []
    decisions: list[Entry] = []
    skipped: list[str] = []
    for file in files:
        with _skipping(skipped, str(file)):
            found.append(ideaclyst.read_run(file, now))
    for log in logs:
        with _skipping(skipped, str(log)):
            for number, record in enumerate(ideaclyst.read_decisions(log), 1):
                with _skipping(skipped, f"{log}, decision {number}"):
                    decisions.append(_entry(ideaclyst.Decision.model_validate(record), now))
    if skipped and not (found or decisions):
        raise InvalidInput(f"Nothing could be read. {skipped[0]}")
    new = []
    for run in found:
        earlier = packets.find_run(app, run.id)
        if not earlier:
            new.append(packets.keep(app, run))
        elif earlier.status != run.status == "completed":
            kept = replace(run, folder=earlier.folder, written=earlier.written, filed=earlier.filed)
            new.append(packets.keep(app, kept))
    with app.archive.read() as db:
        known = entries.by_ids(db, [each.id for each in decisions])
    entry_store.store(app, *(decisions := [each for each in decisions if each.id not in known]))
    said = f"Took in {count(len(new), 'run')} and {count(len(decisions), 'decision')}."
    return Taken(
        runs=len(new),
        decisions=len(decisions),
        skipped=skipped,
        message="\n".join([said, *(f"Skipped {each}" for each in skipped)]),
    )


@contextmanager
def _skipping(skipped: list[str], what: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        skipped.append(f"{what}: {first_problem(error)}")
    except JSONDecodeError as error:
        skipped.append(f"{what}: it is not valid JSON ({error})")
    except (ValueError, OSError, InvalidInput) as error:
        skipped.append(f"{what}: {error}")


def _entry(theirs: ideaclyst.Decision, now: str) -> Entry:
    at = read_time(theirs.created_at) or now
    return Entry(
        id=id_for("ideaclyst", theirs.id)[:8],
        kind="decision",
        text=masked(clip(f"{theirs.type.capitalize()}: {theirs.title}", 300)),
        detail=masked(clip(" ".join(filter(None, [theirs.rationale, theirs.evidence])), 1_500)),
        about=theirs.id,
        source="import",
        created=at,
        updated=at,
    )


@operation(tag="council", runs="in_command")
def export_validation(app: App, caller: Caller) -> Reply:
    """As Markdown. The council's packets are Markdown in the vault already."""
    parts = []
    for each in discovery.discoveries(app, caller).discoveries:
        parts += [f"# Discovery: {plain(each.quest.domain)}"]
        parts += [discovery.discoveries(app, caller, id=each.id).message]
        for candidate in discovery.candidates(app, caller, discovery=each.id).candidates:
            parts += [discovery.candidate_report(app, caller, ids=[candidate.id]).message]
    for subject in validation.validations(app, caller).subjects:
        parts += [validation.validation(app, caller, about=subject.key).message]
    parts += ["# Decisions", validation.decisions(app, caller).message]
    parts += ["# Radar", radar.monitors(app, caller).message]
    return Reply(message=blocks(*map(inert, [*parts, *roadmaps.as_markdown(app)])))
