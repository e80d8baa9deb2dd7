"""Plans topical folders for the vault, moves the notes there, and moves them back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from filelock import FileLock

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.models import calls
from ideamine.app.notes import folder_plans
from ideamine.app.operation import operation
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, NotFound
from ideamine.base.text import count
from ideamine.notes import moves
from ideamine.notes.access import Audience, audience_of
from ideamine.notes.folder import Folder
from ideamine.notes.moves import PLANS, Plan
from ideamine.store.jobs import Progress

_MOST_LISTED = 12
_CAN_BE_UNDONE = "state NOT IN ('planned', 'undone') AND moves != '[]'"
_NEXT_STEPS = {
    "planned": "This plan has moved nothing yet. `ideamine reorganize --apply {}` does it.",
    "applying": "It was interrupted. Run `ideamine reorganize --apply {}`, or --undo.",
    "applied": "`ideamine reorganize --undo {}` moves them back.",
    "undoing": "Its undoing was interrupted. `ideamine reorganize --undo {}` ends that.",
    "undone": "The notes are back where they were.",
}


@dataclass(frozen=True, kw_only=True)
class Planned(JobReply):
    plan: Plan | None = None
    earlier: Sequence[Plan] = ()
    """The other plans whose moves can still be undone, the latest first."""


@operation(runs="in_caller")
def reorganize(
    app: App,
    caller: Caller,
    *,
    scope: str | None = None,
    offline: bool = False,
    dry_prompt: bool = False,
    wait: bool = True,
) -> Planned:
    """Plan topical folders, and move nothing. A model is sent the notes' paths and titles."""
    if dry_prompt:
        notes = folder_plans.scope_of(app, scope, Audience.MODEL)
        sent = map(calls.as_data, folder_plans.questions(notes, notes.folders))
        return Planned(message="\n".join([calls.instructions("reorganize"), *sent]))

    def work(progress: Progress) -> Planned:
        notes = folder_plans.scope_of(
            app, scope, audience_of(caller) if offline else Audience.MODEL
        )
        wanted, planner = (
            (folder_plans.by_clusters(notes), "clusters")
            if offline
            else folder_plans.by_a_model(app, notes, progress)
        )
        refused = folder_plans.refusals_of_a_new_plan(app, wanted)
        plan = Plan(
            id=progress.id[:6],
            vault=app.notes.key(),
            created=app.clock(),
            planned_by=planner,
            moves=[[old, new] for old, new in wanted.items() if old not in refused],
            refused=sorted(map(list, refused.items())),
            new_folders=[],
        )
        return _shown(app, _store(app, plan))

    return as_job(app, "reorganize", work, wait=wait, started=Planned())


@operation()
def reorganization(app: App, caller: Caller) -> Planned:
    """The latest plan for this vault, and the earlier ones that can be undone."""
    with app.archive.read() as db:
        plan = PLANS.first(db, "vault = ? ORDER BY created DESC", app.notes.key())
    if plan is None:
        return Planned(message="No plan. `ideamine reorganize` makes one.")
    return _shown(app, plan)


@operation(runs="in_command")
def apply_reorganization(app: App, caller: Caller, *, id: str = "", wait: bool = True) -> Planned:
    """Move the notes as a plan says, by default the latest. Its links are checked once more."""

    def work(progress: Progress) -> Planned:
        with _moving(app) as folder:
            if (plan := _called(app, id, "1")).state not in ("planned", "applying"):
                done_with = "applied" if plan.state == "applied" else "undone"
                raise Conflict(
                    f"Plan {plan.id} has been {done_with}. `ideamine reorganize` plans anew."
                )
            remaining = moves.still_to_make(folder, plan)
            refused = folder_plans.refusals(app, remaining)
            # After an interruption some notes have moved already, so the rest go where they can.
            if refused and plan.state == "planned":
                path, why = next(iter(refused.items()))
                raise Conflict(f"Nothing was moved: {path} cannot be, as {why}. Plan anew.")
            created = sorted(
                {*plan.new_folders, *moves.missing_folders(folder, plan)}, reverse=True
            )
            plan = _store(app, replace(plan, state="applying", new_folders=created))
            stuck = _move_all(folder, remaining, refused)
            done = replace(
                plan,
                state="applied",
                moves=[each for each in plan.moves if each[0] not in stuck],
                refused=[*plan.refused, *map(list, stuck.items())],
            )
            return _shown(app, _store(app, done))

    return as_job(app, "reorganize", work, wait=wait, started=Planned())


@operation(runs="in_command")
def undo_reorganization(app: App, caller: Caller, *, id: str = "", wait: bool = True) -> Planned:
    """Move the notes of a plan back, by default of the latest that was applied.

    A note stays if moving it would break a link that was written since.
    """

    def work(progress: Progress) -> Planned:
        with _moving(app) as folder:
            plan = _called(app, id, _CAN_BE_UNDONE)
            _require_no_later_move(app, folder, plan)
            staying, gone = _take_back(app, folder, plan)
            causes = [f"{path} stays, as {why}" for path, why in staying.items()]
            causes += [f"{path} has been moved or deleted since" for path in gone]
            if staying:
                # Only these are left to undo, once their causes are mended.
                left = [each for each in plan.moves if each[1] in staying]
                _store(app, replace(plan, state="applied", moves=left))
            else:
                plan = _store(app, replace(plan, state="undone"))
            if causes:
                again = " Mend that, and undo again." if staying else ""
                back = f"{len(plan.moves) - len(causes):,} of {count(len(plan.moves), 'note')}"
                raise Conflict(f"Moved {back} back. {'; '.join(causes[:5])}.{again}")
            return Planned(plan=plan, earlier=_others(app, plan), message=_NEXT_STEPS["undone"])

    return as_job(app, "reorganize", work, wait=wait, started=Planned())


def _take_back(app: App, folder: Folder, plan: Plan) -> tuple[dict[str, str], list[str]]:
    """Moves a plan's notes back. Returns those that stay, with the cause, and those now gone."""
    back, taken, gone = {}, {}, []
    for old, new in reversed(plan.moves):
        is_at_old, is_at_new = (folder.root / old).exists(), (folder.root / new).exists()
        if is_at_old and is_at_new:
            taken[new] = f"there is a new {old}"
        elif is_at_new:
            back[new] = old
        elif not is_at_old:
            gone.append(new)
    refused = folder_plans.refusals(app, back)
    _store(app, replace(plan, state="undoing"))
    staying = taken | _move_all(folder, back, refused)
    moves.remove_new_folders(folder, plan)
    return staying, gone


def _move_all(folder: Folder, wanted: dict[str, str], refused: dict[str, str]) -> dict[str, str]:
    """Makes the moves that are not refused. Returns the notes that stay, each with the cause."""
    staying = dict(refused)
    for old, new in wanted.items():
        if old not in refused and not moves.move(folder, old, new):
            staying[old] = "it has gone, or its place is taken"
    return staying


def _require_no_later_move(app: App, folder: Folder, plan: Plan) -> None:
    """Refuses to undo a plan whose notes another plan has moved on, or they would count as gone."""
    missing = {new for _, new in plan.moves if not (folder.root / new).exists()}
    for other in _others(app, plan):
        if other.created > plan.created and any(old in missing for old, _ in other.moves):
            raise Conflict(f"Plan {other.id} has moved some of these notes on. Undo that first.")


def _others(app: App, plan: Plan) -> list[Plan]:
    """Returns this vault's other plans that can be undone, the latest first."""
    where = f"vault = ? AND id != ? AND {_CAN_BE_UNDONE} ORDER BY created DESC"
    with app.archive.read() as db:
        return PLANS.where(db, where, plan.vault, plan.id)


@contextmanager
def _moving(app: App) -> Iterator[Folder]:
    indexing.require_vault(app)
    with FileLock(app.home.state / "reorganize.lock"):
        indexing.read_all_notes(
            app, lambda share: None
        )  # So that each is known again in its new place.
        try:
            yield app.notes.folder()
        finally:
            indexing.read_all_notes(app, lambda share: None)


def _called(app: App, plan_id: str, condition: str) -> Plan:
    where = f"vault = ?1 AND ?2 IN ('', id) AND {condition} ORDER BY created DESC"
    with app.archive.read() as db:
        if plan := PLANS.first(db, where, app.notes.key(), plan_id):
            return plan
    raise NotFound("This vault has no such plan. `ideamine reorganize` makes one.")


def _store(app: App, plan: Plan) -> Plan:
    with app.archive.write() as db:
        PLANS.put(db, plan)
    return plan


def _shown(app: App, plan: Plan) -> Planned:
    by_folder = defaultdict(list)
    for old, new in plan.moves:
        by_folder[f"{new.rpartition('/')[0]}/"].append(old)
    groups = sorted(by_folder.items())
    if plan.refused:
        groups.append(("Staying", [f"{path}: {why}" for path, why in plan.refused]))
    lines = [f"Plan {plan.id}, by {plan.planned_by}: {count(len(plan.moves), 'move')}"]
    for heading, members in groups:
        rest = (
            [f"… and {len(members) - _MOST_LISTED:,} more"] if len(members) > _MOST_LISTED else []
        )
        lines += [heading, *(f"  {each}" for each in (*members[:_MOST_LISTED], *rest))]
    if plan.moves:
        lines.append(_NEXT_STEPS[plan.state].format(plan.id))
    earlier = _others(app, plan)
    for other in earlier:
        moved = count(len(other.moves), "move")
        lines.append(f"Plan {other.id}, of {moved}: {_NEXT_STEPS[other.state].format(other.id)}")
    return Planned(plan=plan, earlier=earlier, message="\n".join(lines))
