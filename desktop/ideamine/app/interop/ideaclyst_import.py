"""Imports IdeaClyst's runs and decisions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from json import JSONDecodeError

from pydantic import ValidationError

from ideamine.app.arguments import caller_path
from ideamine.app.context import App
from ideamine.app.council import packets
from ideamine.app.memory import entry_store
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import parse_foreign_time
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.base.secrets import masked
from ideamine.base.text import clip, count
from ideamine.base.validation import refusal
from ideamine.council.runs import Run
from ideamine.interop import ideaclyst
from ideamine.memory import entries
from ideamine.memory.entries import Entry
from ideamine.memory.model import id_for


@dataclass(frozen=True, kw_only=True)
class IdeaClystImport(Reply):
    runs: int
    decisions: int
    skipped: list[str] = field(default_factory=list)


@operation(tag="council", runs="in_command")
def import_ideaclyst(app: App, caller: Caller, *, path: str = ".") -> IdeaClystImport:
    """Import IdeaClyst's runs and decisions. Its files are only read."""
    place = caller_path(path, caller)
    now = app.clock()
    run_files = ideaclyst.run_files(place)
    logs = ideaclyst.decision_files(place)
    if not (run_files or logs):
        raise NotFound(f"{place} holds no runs. Give the path of a .ideaclyst folder.")

    runs: list[Run] = []
    decisions: list[Entry] = []
    skipped: list[str] = []
    for file in run_files:
        with _skipping(skipped, str(file)):
            runs.append(ideaclyst.read_run(file, now))
    for log in logs:
        with _skipping(skipped, str(log)):
            for number, record in enumerate(ideaclyst.read_decisions(log), 1):
                with _skipping(skipped, f"{log}, decision {number}"):
                    decisions.append(_as_entry(ideaclyst.Decision.model_validate(record), now))
    if skipped and not (runs or decisions):
        raise InvalidInput(f"Nothing could be read. {skipped[0]}")

    run_count = _store_runs(app, runs)
    decision_count = _store_decisions(app, decisions)
    summary = f"Took in {count(run_count, 'run')} and {count(decision_count, 'decision')}."
    return IdeaClystImport(
        runs=run_count,
        decisions=decision_count,
        skipped=skipped,
        message="\n".join([summary, *(f"Skipped {problem}" for problem in skipped)]),
    )


def _store_runs(app: App, runs: list[Run]) -> int:
    """Stores the runs that are new or have completed since, and returns how many."""
    stored = 0
    for run in runs:
        earlier = packets.find_run(app, run.id)
        if not earlier:
            packets.save_run(app, run)
            stored += 1
        elif run.status == "completed" and earlier.status != "completed":
            # It takes over the folder of the unfinished version.
            kept = replace(run, folder=earlier.folder, written=earlier.written, filed=earlier.filed)
            packets.save_run(app, kept)
            stored += 1
    return stored


def _store_decisions(app: App, decisions: list[Entry]) -> int:
    """Stores the decisions that are new, and returns how many."""
    with app.archive.read() as db:
        existing = entries.by_ids(db, [decision.id for decision in decisions])
    new = [decision for decision in decisions if decision.id not in existing]
    entry_store.store(app, *new)
    return len(new)


@contextmanager
def _skipping(skipped: list[str], what: str) -> Iterator[None]:
    """Turns an error in reading `what` into a line in `skipped`."""
    try:
        yield
    except ValidationError as error:
        skipped.append(f"{what}: {refusal(error)}")
    except JSONDecodeError as error:
        skipped.append(f"{what}: it is not valid JSON ({error})")
    except (ValueError, OSError, InvalidInput) as error:
        skipped.append(f"{what}: {error}")


def _as_entry(decision: ideaclyst.Decision, now: str) -> Entry:
    at = parse_foreign_time(decision.created_at) or now
    return Entry(
        id=id_for("ideaclyst", decision.id)[:8],
        kind="decision",
        text=masked(clip(f"{decision.type.capitalize()}: {decision.title}", 300)),
        detail=masked(clip(" ".join(filter(None, [decision.rationale, decision.evidence])), 1_500)),
        about=decision.id,
        source="import",
        created=at,
        updated=at,
    )
