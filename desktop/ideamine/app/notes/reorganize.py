"""Operations that plan topical folders for the vault, move the notes there, and move them back."""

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

# How many notes the error of an incomplete undo names.
_MAX_PROBLEMS_LISTED = 5
# What the user can do next, by the plan's state. `{}` stands for its id.
_NEXT_STEPS = {
    "planned": "This plan has moved nothing yet. `ideamine reorganize --apply {}` does it.",
    "applying": "It was interrupted. Run `ideamine reorganize --apply {}`, or --undo.",
    "applied": "`ideamine reorganize --undo {}` moves them back.",
    "undoing": "Its undoing was interrupted. `ideamine reorganize --undo {}` ends that.",
    "undone": "The notes are back where they were.",
}


@dataclass(frozen=True, kw_only=True)
class Reorganization(JobReply):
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
) -> Reorganization:
    """Plan topical folders, and move nothing. A model is sent the notes' paths and titles."""
    if dry_prompt:
        notes = folder_plans.load_scope(app, scope, Audience.MODEL)
        questions = map(calls.as_data, folder_plans.questions(notes, notes.folders))
        return Reorganization(
            message="\n".join([calls.load_instructions("reorganize"), *questions])
        )

    def work(progress: Progress) -> Reorganization:
        if offline:
            # No model plans, so only the caller's own access limits the notes.
            notes = folder_plans.load_scope(app, scope, audience_of(caller))
            wanted = folder_plans.plan_by_clusters(notes)
            planner = "clusters"
        else:
            notes = folder_plans.load_scope(app, scope, Audience.MODEL)
            wanted, planner = folder_plans.plan_by_model(app, notes, progress)
        refused = folder_plans.refusals_of_a_new_plan(app, wanted)
        plan = Plan(
            id=progress.id[:6],  # Short enough to type.
            vault=app.notes.key(),
            created=app.clock(),
            planned_by=planner,
            moves=[[old, new] for old, new in wanted.items() if old not in refused],
            refused=sorted([path, reason] for path, reason in refused.items()),
            new_folders=[],
        )
        _store(app, plan)
        return _reply(app, plan)

    return as_job(app, "reorganize", work, wait=wait, started=Reorganization())


@operation()
def reorganization(app: App, caller: Caller) -> Reorganization:
    """The latest plan for this vault, and the earlier ones that can be undone."""
    with app.archive.read() as db:
        plan = moves.latest_plan(db, app.notes.key())
    if plan is None:
        return Reorganization(message="No plan. `ideamine reorganize` makes one.")
    return _reply(app, plan)


@operation(runs="in_command")
def apply_reorganization(
    app: App, caller: Caller, *, id: str = "", wait: bool = True
) -> Reorganization:
    """Move the notes as a plan says, by default the latest. Its links are checked once more."""

    def work(progress: Progress) -> Reorganization:
        with _locked_vault(app) as folder:
            return _apply(app, folder, _require_plan(app, id))

    return as_job(app, "reorganize", work, wait=wait, started=Reorganization())


@operation(runs="in_command")
def undo_reorganization(
    app: App, caller: Caller, *, id: str = "", wait: bool = True
) -> Reorganization:
    """Move the notes of a plan back, by default of the latest that was applied.

    A note stays if moving it would break a link that was written since.
    """

    def work(progress: Progress) -> Reorganization:
        with _locked_vault(app) as folder:
            return _undo(app, folder, _require_plan(app, id, undoable=True))

    return as_job(app, "reorganize", work, wait=wait, started=Reorganization())


def _apply(app: App, folder: Folder, plan: Plan) -> Reorganization:
    """Makes the moves of a new plan, or the rest of those of an interrupted one."""
    if plan.state not in ("planned", "applying"):
        state = "applied" if plan.state == "applied" else "undone"
        raise Conflict(
            f"Plan {plan.id} has been {state}. `ideamine reorganize` plans anew.",
            on_page=f"That plan has been {state}. Make a new one.",
        )
    remaining = moves.remaining_moves(folder, plan)
    refused = folder_plans.refusals(app, remaining)
    # After an interruption some notes have moved already, so the rest go where they can.
    if refused and plan.state == "planned":
        path, reason = next(iter(refused.items()))
        raise Conflict(f"Nothing was moved: {path} cannot be, as {reason}. Plan anew.")

    # Stored before the first move, so that an interrupted run can be resumed or undone.
    new_folders = sorted({*plan.new_folders, *moves.missing_folders(folder, plan)}, reverse=True)
    plan = replace(plan, state="applying", new_folders=new_folders)
    _store(app, plan)

    staying = _move_all(folder, remaining, refused)
    plan = replace(
        plan,
        state="applied",
        moves=[[old, new] for old, new in plan.moves if old not in staying],
        refused=plan.refused + [[path, reason] for path, reason in staying.items()],
    )
    _store(app, plan)
    return _reply(app, plan)


def _undo(app: App, folder: Folder, plan: Plan) -> Reorganization:
    """Moves back all the notes that it can, and then raises Conflict if that was not all."""
    _require_no_later_move(app, folder, plan)
    staying, gone = _move_back(app, folder, plan)
    if staying:
        # Only these are left to undo, once the user has fixed what holds them.
        left = [[old, new] for old, new in plan.moves if new in staying]
        _store(app, replace(plan, state="applied", moves=left))
    else:
        plan = replace(plan, state="undone")
        _store(app, plan)

    problems = [f"{path} stays, as {reason}" for path, reason in staying.items()]
    problems += [f"{path} has been moved or deleted since" for path in gone]
    if problems:
        moved = f"{len(plan.moves) - len(problems):,} of {count(len(plan.moves), 'note')}"
        message = f"Moved {moved} back. {'; '.join(problems[:_MAX_PROBLEMS_LISTED])}."
        if staying:
            message += " Fix that, and undo again."
        raise Conflict(message)
    return Reorganization(plan=plan, earlier=_other_plans(app, plan), message=_NEXT_STEPS["undone"])


def _move_back(app: App, folder: Folder, plan: Plan) -> tuple[dict[str, str], list[str]]:
    """Moves a plan's notes back. Returns those that stay, with the reason, and those now gone."""
    wanted = {}
    blocked = {}
    gone = []
    for old, new in reversed(plan.moves):
        is_at_old = (folder.root / old).exists()
        is_at_new = (folder.root / new).exists()
        # A note that is only at its old path is back already.
        if is_at_old and is_at_new:
            blocked[new] = f"there is a new {old}"
        elif is_at_new:
            wanted[new] = old
        elif not is_at_old:
            gone.append(new)
    refused = folder_plans.refusals(app, wanted)
    _store(app, replace(plan, state="undoing"))
    staying = blocked | _move_all(folder, wanted, refused)
    moves.remove_new_folders(folder, plan)
    return staying, gone


def _move_all(folder: Folder, wanted: dict[str, str], refused: dict[str, str]) -> dict[str, str]:
    """Makes the moves that are not refused. Returns the notes that stay, each with the reason."""
    staying = dict(refused)
    for old, new in wanted.items():
        if old not in refused and not moves.move(folder, old, new):
            staying[old] = "it has gone, or its place is taken"
    moves.flush(folder, wanted)
    return staying


def _require_no_later_move(app: App, folder: Folder, plan: Plan) -> None:
    """Refuses to undo a plan whose notes another plan has moved on, or they would count as gone."""
    missing = {new for _, new in plan.moves if not (folder.root / new).exists()}
    for other in _other_plans(app, plan):
        if other.created > plan.created and any(old in missing for old, _ in other.moves):
            raise Conflict(
                f"Plan {other.id} has moved some of these notes on. Undo that first.",
                on_page="A later plan has moved some of these notes on. Undo that first.",
            )


@contextmanager
def _locked_vault(app: App) -> Iterator[Folder]:
    """Lets one process at a time move notes, and updates the index before and after."""
    indexing.require_vault(app)
    with FileLock(app.home.state / "reorganize.lock"):
        # The index knows a moved note by its checksum, so that has to be current before the move.
        indexing.read_all_notes(app, lambda share: None)
        try:
            yield app.notes.folder()
        finally:
            indexing.read_all_notes(app, lambda share: None)


def _require_plan(app: App, plan_id: str, *, undoable: bool = False) -> Plan:
    """Returns the plan of this id, or with no id the latest. Raises NotFound if there is none."""
    with app.archive.read() as db:
        plan = moves.latest_plan(db, app.notes.key(), plan_id, undoable=undoable)
        latest = moves.latest_plan(db, app.notes.key(), plan_id)
    if plan:
        return plan
    if latest and latest.state == "undone":
        raise Conflict("There is nothing to undo: that plan has been undone already.")
    if latest:
        raise Conflict("There is nothing to undo: that plan has moved no note.")
    if plan_id:
        raise NotFound(
            f"This vault has no plan {plan_id!r}. `ideamine reorganize` makes one.",
            on_page="That plan is gone. Make a new one.",
        )
    if undoable:
        raise NotFound("There is nothing to undo: no plan has been applied to this vault.")
    raise NotFound("There is no plan to apply. `ideamine reorganize` makes one.")


def _other_plans(app: App, plan: Plan) -> list[Plan]:
    with app.archive.read() as db:
        return moves.other_undoable_plans(db, plan)


def _store(app: App, plan: Plan) -> None:
    with app.archive.write() as db:
        PLANS.put(db, plan)


def _reply(app: App, plan: Plan) -> Reorganization:
    """Lists all of a plan folder by folder, and then the other plans that can be undone."""
    by_folder = defaultdict(list)
    for old, new in plan.moves:
        by_folder[f"{new.rpartition('/')[0]}/"].append(old)
    lines = [f"Plan {plan.id}, by {plan.planned_by}: {count(len(plan.moves), 'move')}"]
    for folder, paths in sorted(by_folder.items()):
        lines += _format_group(folder, paths)
    if plan.refused:
        lines += _format_group("Staying", [f"{path}: {reason}" for path, reason in plan.refused])
    if plan.moves:
        lines.append(_NEXT_STEPS[plan.state].format(plan.id))

    earlier = _other_plans(app, plan)
    for other in earlier:
        size = count(len(other.moves), "move")
        lines.append(f"Plan {other.id}, of {size}: {_NEXT_STEPS[other.state].format(other.id)}")
    return Reorganization(plan=plan, earlier=earlier, message="\n".join(lines))


def _format_group(heading: str, items: list[str]) -> list[str]:
    return [heading, *(f"  {item}" for item in items)]
