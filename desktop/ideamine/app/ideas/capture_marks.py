"""Follows the marks of a capture or an edited text, and reports what became of them."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from ideamine.app.context import App
from ideamine.app.ideas import wording
from ideamine.base.caller import Caller
from ideamine.base.projects import project_name
from ideamine.base.text import clip
from ideamine.ideas import drafts, edits, whole_files
from ideamine.ideas.drafts import Draft
from ideamine.ideas.model import Fields, Idea

# A pasted thread can name dozens of people, and each name is a lookup and a line of the reply.
_MAX_NAMES = 50
_MAX_REMARKS = 3

Mentioned = Mapping[str, Sequence[str]]
"""By the name after an `@`, the projects that it may mean."""


def look_up_mentions(app: App, caller: Caller, parsed: Iterable[Draft]) -> Mentioned:
    names = list(dict.fromkeys(name for draft in parsed for name in draft.mentions))
    return {name: app.projects_called(name, caller) for name in names[:_MAX_NAMES]}


def follow_mention(draft: Draft, mentioned: Mentioned) -> tuple[Draft, str | None]:
    """Returns the project of the first mention that means one, and the draft without that."""
    for name in draft.mentions:
        if len(mentioned.get(name, ())) == 1:
            return draft.without_mention(name), mentioned[name][0]
    return draft, None


@dataclass(frozen=True)
class Marks:
    """The marks of one capture or edit. `parsed` has the draft of each idea, by its uid."""

    parsed: Mapping[str, Draft]
    mentioned: Mentioned
    today: date
    is_an_edit: bool = False

    def fields_of_edit(self, idea: Idea) -> Fields:
        """Returns what an idea's new text sets: the text, its tags, a due date and a project."""
        typed = self.parsed[idea.uid]
        draft, project = follow_mention(typed, self.mentioned)
        edit = edits.PendingEdit(idea)
        # As in `edit 3 due:friday`, which is not meant to replace the idea.
        has_an_instruction = typed.due or typed.unread_due or typed.mentions
        if has_an_instruction and drafts.has_only_marks(typed.text, self.today):
            edit.add(edits.retag(idea, add=draft.tags, remove=()))
        else:
            edit.add(edits.rewrite(idea, draft.text))
        if draft.due:
            edit.add(edits.with_extra(edit.idea, due=draft.due))
        if project:
            edit.add({"project": project})
        return edit.values

    def remarks(self, ideas: Sequence[Idea]) -> list[str]:
        """Returns the lines of the reply that confirm a mark, or say why one had no use."""
        return self._lines(ideas, self._confirm) + self.warnings(ideas)

    def warnings(self, ideas: Sequence[Idea]) -> list[str]:
        """Returns only the lines that say what did not go as the user may have meant."""
        return self._lines(ideas, self._warn)

    def _lines(self, ideas: Sequence[Idea], word: Callable[[Idea, Draft], list[str]]) -> list[str]:
        """Returns each remark once, with the ideas' numbers unless it holds for all."""
        numbers_by_remark: dict[str, list[int]] = {}
        for idea in ideas:
            if idea.uid in self.parsed:
                for remark in word(idea, self.parsed[idea.uid]):
                    numbers_by_remark.setdefault(remark, []).append(idea.number)
        lines = []
        for remark, numbers in numbers_by_remark.items():
            prefix = f"{wording.numbers(numbers)}: " if len(numbers) < len(ideas) else ""
            lines.append(prefix + remark)
        return lines

    def _confirm(self, idea: Idea, draft: Draft) -> list[str]:
        lines = []
        if draft.is_done:
            lines.append("Done, since it was ticked.")
        if draft.due:
            lines.append(wording.due_date(idea, self.today))
        if project := follow_mention(draft, self.mentioned)[1]:
            lines.append(f"In the project {project_name(project)}.")
        return lines

    def _warn(self, idea: Idea, draft: Draft) -> list[str]:
        lines = []
        if draft.unread_due and not draft.due:
            lines.append(
                f"No due date, since {clip(draft.unread_due, 30)!r} is no day. "
                "Write due:friday or due:2027-03-01."
            )
        if not follow_mention(draft, self.mentioned)[1]:
            names = [name for name in draft.mentions if name in self.mentioned]
            unknown = (_not_a_project(name, self.mentioned[name], idea) for name in names)
            lines += list(filter(None, unknown))[:_MAX_REMARKS]
        if not self.is_an_edit and whole_files.may_be_a_backlog(draft.text):
            lines.append("For an idea from each item of a file, use `ideamine import ideas FILE`.")
        return lines


def _not_a_project(name: str, matches: Sequence[str], idea: Idea) -> str | None:
    where = "The idea has no project."
    if idea.project:
        where = f"The idea is in {project_name(idea.project)}."
    if matches:
        return f"@{name} could be {' or '.join(matches)}. {where}"
    # Claude Code names files with an @, and npm its packages.
    if "/" in name or (idea.project and os.path.exists(os.path.join(idea.project, name))):
        return None
    return f"There is no project called {name}. {where}"
