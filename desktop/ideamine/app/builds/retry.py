"""Sends a build back to its model, with the user's note, answer or comments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from ideamine.app.builds import outcomes, reports, scheduler, steps, summaries, turns
from ideamine.app.builds.review import ShownBuild, require_state, require_unchanged
from ideamine.app.builds.summaries import BuildsReply
from ideamine.app.builds.workspace import Workspace, holding
from ideamine.app.context import App
from ideamine.app.ideas import claims
from ideamine.app.operation import Id, operation
from ideamine.base.caller import Caller
from ideamine.base.disk import make_folder
from ideamine.base.errors import InvalidInput
from ideamine.base.files import delete_file
from ideamine.base.secrets import masked_data
from ideamine.builds import jobs
from ideamine.builds.jobs import Attempt, Conversation, MergeConflict
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import Idea

_Text = Annotated[str, Field(max_length=100_000)]


@dataclass(frozen=True)
class LineComment:
    """A remark on one line of a build's diff. `code` is that line, as line numbers can shift."""

    path: str
    line: int
    text: _Text
    code: str = ""


@operation(runs="in_command")
def retry_build(
    app: App,
    caller: Caller,
    *,
    id: Id,
    note: _Text = "",
    comments: Sequence[LineComment] = (),
    shown: ShownBuild | None = None,
) -> BuildsReply:
    """Send a build back to its model, with a note, comments on lines, or the answer that it needs.

    A build in conflict goes on from the new base, a waiting one at once, and a discarded one from
    its branch.
    """
    with holding(app, summaries.find(app, id)) as work:
        if work.job.request != caller.change_id:  # It may arrive twice.
            require_unchanged(app, work.job, shown)
            _retry(work, caller, note.strip(), comments)
    scheduler.start_worker_if_due(app)
    return summaries.reply(app, [work.job])


def _retry(work: Workspace, caller: Caller, note: str, comments: Sequence[LineComment]) -> None:
    """Claims the idea again, and queues its build with the user's words as feedback."""
    require_state(work, "retried", "waiting", "discarded", *jobs.IN_REVIEW)
    app = work.app
    job = work.job
    idea = work.idea
    feedback = dict(job.conversation.feedback)
    is_reworded = job.conversation.idea_checksum not in (0, turns.checksum(idea))
    if comments:
        feedback["comments"] = [vars(comment) for comment in comments]
    if job.state == "question":
        if not (note or comments):
            raise InvalidInput(
                f"Give your answer. The question is: {job.report.question}", field="note"
            )
        feedback |= {"question": job.report.question, "answer": note}
    elif note:
        feedback["note"] = note
    elif job.state == "ready" and not (comments or job.conflict or is_reworded):
        raise InvalidInput(
            "Say what should change, in a note or in comments on lines.", field="note"
        )

    changes: dict[str, Any] = {}
    if job.state not in ("waiting", "question"):
        make_folder(work.files.folder, 0o700)
        work.commit()
        changes = _begin_again(work, feedback)
    conversation = replace(work.job.conversation, setbacks=0, idea_checksum=turns.checksum(idea))
    if changes:
        conversation = replace(conversation, repairs=0)
    has_new_model = _has_new_model(job, idea)
    if has_new_model:
        # A new session, since another model would pay to read the whole of the old one.
        conversation = Conversation(turns=conversation.turns)
        changes["model"] = reports.choose_model(app, idea)
        changes["attempt"] = Attempt(number=job.attempt.number + 1)
        feedback.pop("interrupted", None)
    # A new session is told the task anyway.
    if (feedback.pop("task", None) or is_reworded or not feedback) and conversation.session:
        feedback["task"] = turns.describe_task(work)
    conversation = replace(conversation, feedback=masked_data(feedback))

    def store(editor: Editor, claimed: Idea) -> None:
        if has_new_model and job.state not in ("failed", "discarded"):
            outcomes.record_attempt(editor.db, work, "abandoned")
        work.update_in(
            editor.db,
            **{"report": replace(job.report, question="")} | changes,
            request=caller.change_id,
            state="queued",
            step="model" if job.step != "triage" else "triage",
            reason="",
            until=None,
            conversation=conversation,
        )

    delete_file(work.files.cancel_marker, durable=True)
    claims.take(app, caller, job.idea, "build", job.id, then=store)


def _has_new_model(job: jobs.BuildJob, idea: Idea) -> bool:
    """Returns whether the idea has been given another model since its build's session began."""
    named = idea.triage.model if idea.triage else None
    return bool(job.model and named) and named not in (job.model, job.conversation.idea_model)


def _begin_again(work: Workspace, feedback: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields for a new round of work on a build that had ended. Adds to `feedback`."""
    job = work.job
    feedback |= steps.check_feedback(work)
    changes: dict[str, Any] = {
        "budget": job.cost + float(work.app.settings.get("build_budget")),
        "report": replace(job.report, question="", notices=[], refused=[]),
    }
    if job.state != "ready":  # That attempt has its outcome. Comments on good work continue it.
        changes["attempt"] = Attempt(number=job.attempt.number + 1)
    if not job.has_commits:
        # With no work to keep, it starts from the default branch as that is now.
        return changes | {"base": None, "tip": None, "conflict": None, "is_prepared": False}
    if job.conflict and not job.conflict.base:
        assert job.tip
        base = work.target_tip()
        combined = work.repository.combine(base, job.tip, f"Merge branch '{job.branch}'")
        if combined.commit:  # The conflict has gone meanwhile.
            changes |= {"base": base, "tip": combined.commit, "conflict": None}
        else:
            changes["conflict"] = MergeConflict(combined.conflicts, base, combined.tree)
        changes["is_prepared"] = False
        feedback["conflicts"] = combined.conflicts
    elif job.conflict:
        feedback["conflicts"] = job.conflict.paths
    return changes
