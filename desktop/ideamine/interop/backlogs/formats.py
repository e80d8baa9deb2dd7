"""Decides what a file or a folder is, by its content and its name, and has it read."""

import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path, PurePath, PurePosixPath

from ideamine.base.errors import InvalidInput
from ideamine.base.text import decode_text, parse_json
from ideamine.interop.backlogs import backlog_md, beads, folders, github
from ideamine.interop.backlogs.exports import as_csv, as_markdown
from ideamine.interop.backlogs.exports.reading import Export
from ideamine.interop.backlogs.items import Backlog
from ideamine.interop.backlogs.tables import dates
from ideamine.interop.backlogs.tables import reader as tables
from ideamine.interop.backlogs.todo import reader as todo
from ideamine.interop.node_plugin import records

Content = Backlog | Export | records.IdeasFile
"""Another tool's items, or ideas of our own, which have their uids and numbers already."""

_FORMATS = "a Markdown list, CSV, ideas.json, or the export of gh, beads or Backlog.md"
# In a file of such a name, every line is a task.
_TODO_TXT = re.compile(r"(?i)(?:.*[._ -])?(?:to-?do|done)\.txt")
# The same, unless it has sentences.
_PLAIN_LIST = re.compile(r"(?i)(?:.*[._ -])?(?:to-?dos?|tasks|ideas|backlog)(?:\.txt)?")
_END_OF_A_SENTENCE = re.compile(r"\.(?:\s|$)")


def read_path(path: Path, columns: Mapping[str, str], today: date) -> Content:
    """Reads a file or a folder. Raises InvalidInput if it is no backlog, and OSError."""
    if path.is_dir():
        return folders.read_folder(path)
    data = path.read_bytes()
    if path.suffix.lower() == ".md" and backlog_md.is_a_task(decode_text(data)):
        return folders.read_task(path)
    return read_file(data, str(path), columns, today)


def read_file(data: bytes, name: str, columns: Mapping[str, str], today: date) -> Content:
    """Reads a file's bytes. `name` is its path or name, and `columns` chooses those of a table."""
    tables.refuse_workbook(data, name)
    text = decode_text(data)
    if not text.strip():
        raise InvalidInput(f"{name} is empty. Give {_FORMATS}.")
    if issues := github.read_output(text):
        return issues
    # Before the name is looked at: release 1.0.0 wrote Markdown, whatever the extension.
    if as_markdown.is_ours(text):
        return as_markdown.read(text, name)
    has_lines = name.lower().endswith(".jsonl") and not text.lstrip().startswith("[")
    if has_lines or beads.is_an_export(text):
        return beads.read_lines(text, name)
    if _is_json(text, name):
        return _read_json(data, text, name)
    if tables.is_a_table(text, name):
        return _read_table(text, name, columns, today)
    return _read_list(text, name, today)


def _read_table(text: str, name: str, columns: Mapping[str, str], today: date) -> Content:
    sheet = tables.parse(text, name)
    if as_csv.is_ours(sheet):
        return as_csv.read(sheet, name, columns.get(dates.CHOICE))
    return tables.read(sheet, name, columns, today)


def _read_list(text: str, name: str, today: date) -> Backlog:
    """Reads a text that people write by hand."""
    file_name = PurePath(name).name
    if backlog_md.is_a_task(text):
        return backlog_md.read({PurePosixPath(file_name): text})
    listed = todo.read_markdown(text, file_name, today)
    if listed.items:
        return listed
    is_plain_list = _PLAIN_LIST.fullmatch(file_name) and not _END_OF_A_SENTENCE.search(text)
    if is_plain_list or _TODO_TXT.fullmatch(file_name):
        return todo.read_todo_txt(text, file_name, today)
    raise InvalidInput(
        f"{name} has no list items, such as `- [ ] cache the prices`. Give {_FORMATS}."
    )


def _is_json(text: str, name: str) -> bool:
    start = "".join(text[:200].split())
    return (
        name.lower().endswith((".json", ".jsonl")) or start.startswith(("{", "[{")) or start == "[]"
    )


def _read_json(data: bytes, text: str, name: str) -> Content:
    try:
        content = parse_json(text.encode())
    except ValueError as error:
        raise InvalidInput(f"{name} is not valid JSON ({error}). Fix it there.") from None
    if isinstance(content, list) and content and beads.is_an_issue(content[0]):
        return beads.read_list(content, name)
    if isinstance(content, dict) and "ideas" in content:
        return records.parse(data, name)  # From its bytes: we write UTF-8, so no other is guessed.
    raise InvalidInput(
        f'{name} has no issues of gh or beads, and no "ideas" list as in ideas.json. '
        "From Trello, Jira, Linear or Todoist, export CSV."
    )
