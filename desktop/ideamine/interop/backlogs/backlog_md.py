"""Reads the folder of Backlog.md, in which each task is a Markdown file with front matter."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from ideamine.base.clock import normalized_time, parse_day, parse_foreign_time
from ideamine.base.text import count
from ideamine.ideas import parsing
from ideamine.ideas.model import SourceLink
from ideamine.interop.backlogs.items import Backlog, Comment, Item, State
from ideamine.interop.backlogs.state_words import state_named
from ideamine.notes import front_matter
from ideamine.notes.front_matter import FrontMatter

TASK_FOLDERS = ("tasks", "drafts", "completed", "archive/tasks", "archive/drafts")
MILESTONE_FOLDERS = ("milestones", "archive/milestones")
ROOT_CONFIG = "backlog.config.yml"
"""The settings of a project that keeps them at its top, with the name of its backlog folder."""
CONFIG_NAMES = ("config.yml", "config.yaml", ROOT_CONFIG)

_OTHER_FOLDERS = {"docs": "document", "decisions": "decision"}
_DEFAULT_STATUSES = ("To Do", "In Progress", "Done")
_IMPACTS = {"critical": 5, "urgent": 5, "highest": 5, "very high": 5, "high": 4, "medium": 3}
_IMPACTS |= {"normal": 3, "low": 2, "very low": 1, "lowest": 1}
# The keys that have no field in an idea, and are listed below its text.
_FACTS = {
    "parent_task_id": "Parent",
    "assignee": "Assignee",
    "references": "References",
    "documentation": "Documentation",
}
_COMMENTS = re.compile(
    r"(?s)(?:^|\n)## Comments\s+<!-- COMMENTS:BEGIN -->(.*?)<!-- COMMENTS:END -->\n?"
)
# Its author and time, and then its text between two rules.
_COMMENT = re.compile(r"(?ms)((?:^(?:author|created):[^\n]*\n)*)^---\n(.*?)\n---$")
_MARKER = re.compile(r"(?m)^<!-- [A-Z_:]+:(?:BEGIN|END) -->[ \t]*\n?")
_NUMBERED_CRITERION = re.compile(r"(?m)^(- \[[ xX]\]) #\d+ ")
# The first releases wrote the day first.
_OLD_DATE = re.compile(r"(\d\d)[-/.](\d\d)[-/.](\d\d)")


@dataclass(frozen=True)
class _Task:
    path: PurePosixPath
    properties: FrontMatter
    body: str

    def value(self, key: str) -> str:
        return _value(self.properties, key)

    @property
    def is_archived(self) -> bool:
        return self.path.parent.parent.name == "archive"


def is_a_task(text: str) -> bool:
    """Returns whether a text is the file of one task."""
    keys = front_matter.split(parsing.normalize(text))[0].raw.keys()
    return {"id", "title", "status"} <= keys and bool({"created_date", "dependencies"} & keys)


def settings_in(text: str) -> FrontMatter:
    """Reads a config.yml, which has the form of front matter without its rules."""
    return front_matter.split(f"---\n{parsing.normalize(text).removeprefix('---')}\n---\n")[0]


def read(files: Mapping[PurePosixPath, str], only: PurePosixPath | None = None) -> Backlog:
    """Reads a folder's files, by their paths. With `only`, just the tasks at or below that path."""
    tasks = []
    milestones = {}
    statuses: Sequence[str] = _DEFAULT_STATUSES
    left_out: Counter[str] = Counter()
    for path, text in sorted(files.items()):
        if path.name in CONFIG_NAMES:
            statuses = settings_in(text).values("statuses") or statuses
            continue
        if path.name.lower() == "readme.md":
            continue
        properties, body = front_matter.split(parsing.normalize(text))
        other = next((_OTHER_FOLDERS[part] for part in path.parts if part in _OTHER_FOLDERS), None)
        is_in_place = path.parent.name in TASK_FOLDERS
        if path.parent.name in MILESTONE_FOLDERS:
            milestones[_value(properties, "id").lower()] = _value(properties, "title")
        elif (is_in_place and {"id", "title"} <= properties.raw.keys()) or is_a_task(text):
            tasks.append(_Task(path, properties, body))
        elif is_in_place or not other:
            left_out["other file"] += not only or path.is_relative_to(only)
        else:
            left_out[other] += not only

    tasks.sort(key=_position)
    keys = _keys(tasks)
    # An archived task gives up its id to the next new one, which is then the one that is meant.
    by_id = {_id(task.value("id")): keys[task.path] for task in tasks if task.is_archived}
    by_id |= {_id(task.value("id")): keys[task.path] for task in tasks if not task.is_archived}
    items = [
        _item(task, keys[task.path], statuses, milestones, by_id)
        for task in tasks
        if not only or task.path.is_relative_to(only)
    ]
    return Backlog(
        kind="a backlog of Backlog.md",
        namespace=None,
        has_common_keys=True,
        items=items,
        left_out=[count(number, noun) for noun, number in left_out.items() if number],
    )


def _value(properties: FrontMatter, key: str) -> str:
    value = " ".join(properties.values(key))
    return "" if value == "null" else value


def _id(written: str) -> str:
    """Returns what is the same in "TASK-007", "task-7" and "7", also after a change of prefix."""
    match = re.fullmatch(r"(?:([a-z]+)-)?(\d+(?:\.\d+)*)", written.strip().lower())
    if not match:
        return written.strip().lower()
    number = ".".join(part.lstrip("0") or "0" for part in match[2].split("."))
    return f"draft-{number}" if match[1] == "draft" else number


def _position(task: _Task) -> tuple[float, list[tuple[int, str]]]:
    """Orders tasks as Backlog.md's board does: by their ordinal, and then by their id."""
    ordinal = math.inf
    with suppress(ValueError):
        ordinal = float(task.value("ordinal"))
    return ordinal, [(len(part), part) for part in _id(task.value("id")).split(".")]


def _keys(tasks: Sequence[_Task]) -> dict[PurePosixPath, str]:
    """Returns the key of each task. Ids are used again, so the time of its creation is in it."""
    keys: dict[PurePosixPath, str] = {}
    taken = set()
    for task in sorted(tasks, key=lambda task: not task.is_archived):
        key = f"backlog.md {_id(task.value('id'))} {task.value('created_date')}"
        if key in taken:  # Made in the same minute, or on the same day by an old release.
            key += f" {task.value('title')}"
        keys[task.path] = key
        taken.add(key)
    return keys


def _item(
    task: _Task,
    key: str,
    statuses: Sequence[str],
    milestones: Mapping[str, str],
    keys_by_id: Mapping[str, str],
) -> Item:
    status = task.value("status")
    priority = task.value("priority").lower()
    milestone = task.value("milestone")
    labels = [*task.properties.values("labels"), task.value("project")]
    labels.append(milestones.get(milestone.lower(), milestone))
    if task.value("type") != "task":
        labels.append(task.value("type"))
    # What has no lane or impact of its own is kept as a tag.
    if status.lower() not in map(str.lower, _DEFAULT_STATUSES):
        labels.append(status)
    if priority not in _IMPACTS:
        labels.append(priority)

    due = parse_day(task.value("due_date"))
    awaited = map(_id, task.properties.values("dependencies"))
    return Item(
        key=key,
        title=task.value("title"),
        body=_body(task),
        state=_state(task, statuses),
        labels=labels,
        impact=_IMPACTS.get(priority),
        created=_time(task.value("created_date")),
        updated=_time(task.value("updated_date")),
        due=due.isoformat() if due else None,
        comments=_comments(task.body),
        blocked_by=[keys_by_id.get(other, f"backlog.md {other}") for other in awaited],
        link=SourceLink(f"Backlog.md {task.value('id')}"),
    )


def _state(task: _Task, statuses: Sequence[str]) -> State:
    status = task.value("status").lower()
    named = state_named(status)
    order = [each.lower() for each in statuses]
    if named in ("done", "dropped"):
        return named
    if task.path.parent.name == "completed" or (not named and status == order[-1]):
        return "done"
    if task.is_archived:
        return "dropped"
    if task.path.parent.name == "drafts" or status == "draft":
        return "maybe"
    if named:
        return named
    # A column of the user's own, such as "QA", is work under way if it follows one that is.
    earlier = order[: order.index(status)] if status in order else []
    is_under_way = any(state_named(each) == "doing" for each in earlier) and status != "blocked"
    return "doing" if is_under_way else "inbox"


def _body(task: _Task) -> str:
    """Returns a task's sections without their markers, and the facts that have no field."""
    body = _MARKER.sub("", _COMMENTS.sub("", task.body))
    body = _NUMBERED_CRITERION.sub(r"\1 ", body).strip().removeprefix("## Description\n").strip()
    facts = []
    for key, name in _FACTS.items():
        if values := task.properties.values(key):
            facts.append(f"{name}: {', '.join(values)}")
    return "\n\n".join(filter(None, [body, "\n".join(facts)]))


def _comments(body: str) -> list[Comment]:
    comments = []
    for section in _COMMENTS.findall(body):
        found = _COMMENT.findall(section)
        for header, text in found:
            facts = dict(re.findall(r"(\w+): *(.*)", header))
            comments.append(Comment(text, _time(facts.get("created", "")), facts.get("author")))
        if not found:
            comments.append(Comment(re.sub(r"<!--.*?-->", "", section)))
    return comments


def _time(written: str) -> str | None:
    """Converts a time, which Backlog.md writes in UTC without saying so, or a day."""
    if old := _OLD_DATE.fullmatch(written):
        written = f"20{old[3]}-{old[2]}-{old[1]}"
    if ":" in written:
        with suppress(ValueError):
            return normalized_time(written)
    return parse_foreign_time(written)
