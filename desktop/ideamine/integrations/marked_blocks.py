"""A block of ours in a file of instructions that another tool reads, and taking it out again."""

import os
import re
from pathlib import Path

from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.files import (
    delete_file,
    read_for_editing,
    read_json_object,
    write_file,
    write_json,
)
from ideamine.base.home import Home
from ideamine.integrations import foreign_files
from ideamine.integrations.claude_config import ClaudeConfig

TOOLS = ("claude", "codex", "copilot", "cursor", "windsurf")

_CURSOR_HEADER = "---\nalwaysApply: true\n---\n"


def file_of(tool: str, project: str | None, *, everywhere: bool = True) -> Path:
    """The user's own file for all projects, if the tool has one and that is wanted."""
    if tool not in TOOLS:
        raise InvalidInput(f"Choose from {', '.join(TOOLS)}.")
    for_all = {
        "claude": ClaudeConfig.locate().settings_path.with_name("CLAUDE.md"),
        "codex": Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "AGENTS.md"),
        "windsurf": Path.home() / ".codeium/windsurf/memories/global_rules.md",
    }
    for_one = {
        "claude": "CLAUDE.md",
        "codex": "AGENTS.md",
        "copilot": ".github/copilot-instructions.md",
        "cursor": ".cursor/rules/ideamine.mdc",
        "windsurf": ".windsurfrules",
    }
    if everywhere and tool in for_all:
        return for_all[tool]
    if not (project and os.path.isdir(project)):
        raise InvalidInput(f"That goes into a project's {for_one[tool]}. Run this in its folder.")
    return Path(project, for_one[tool])


def write(home: Home, file: Path, name: str, text: str) -> bool:
    """Whether the file changed. With no `text` the block goes, and the rest is as it was."""
    start, end = f"<!-- ideamine:{name}:start -->", f"<!-- ideamine:{name}:end -->"
    try:
        before = read_for_editing(file)
    except UnicodeDecodeError:
        raise Conflict(f"{file} is not UTF-8 text, and was left as it is.") from None
    found = re.search(rf"((?:\r?\n)?){start}.*?{end}(?:\r?\n)?", before, re.DOTALL)
    if (before.count(start), before.count(end)) != (bool(found), bool(found)):
        raise Conflict(f"{file} has a stray ideamine:{name} mark. Delete it, then try again.")
    line_end = "\r\n" if "\r\n" in before else "\n"
    block = text and f"{start}\n{text.replace('<!--', '‹!--')}\n{end}\n".replace("\n", line_end)
    header = _CURSOR_HEADER if file.suffix == ".mdc" else ""
    if found:
        after = before[: found.start()] + (block and found[1] + block) + before[found.end() :]
    else:
        after = (before or header) + (line_end if before else "") + block if block else before
    _note(home, file, name, is_there=bool(text))
    if after == before or (not text and not file.exists()):
        return False
    if before:
        foreign_files.back_up(file, home.backups)
    if after.strip() in ("", header.strip()) and not file.is_symlink():
        delete_file(file)
    else:
        write_file(file, after)
    return True


def written(home: Home, name: str | None = None) -> list[tuple[Path, str]]:
    """Each file and the name of a block that it has."""
    noted = read_json_object(home.state / "blocks.json").items()
    return [(Path(file), each) for file, names in noted for each in names if name in (None, each)]


def _note(home: Home, file: Path, name: str, *, is_there: bool) -> None:
    noted = read_json_object(path := home.state / "blocks.json")
    names = [each for each in noted.pop(str(file), []) if each != name] + (
        [name] if is_there else []
    )
    write_json(path, noted | ({str(file): names} if names else {}))
